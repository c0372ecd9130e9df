"""The `donegate bus` commands, which administer NATS."""
