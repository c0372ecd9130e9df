"""Everything that talks to NATS: the connection, the goal log, stores and services."""
