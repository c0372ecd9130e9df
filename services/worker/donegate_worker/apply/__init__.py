"""The only code that writes to the cluster: plan, check, log, then write."""
