"""Starts and removes the Jobs of `job` checks."""
