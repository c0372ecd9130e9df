"""The `donegate` command line."""
