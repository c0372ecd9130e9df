"""The checks: pure functions from a view of the cluster to a result."""
