"""Runs Helm 3 or 4 as a subprocess. Commands that write to the cluster are in the worker."""
