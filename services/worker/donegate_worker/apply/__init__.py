"""The one path by which the cluster is written: plan, check, log, write."""
