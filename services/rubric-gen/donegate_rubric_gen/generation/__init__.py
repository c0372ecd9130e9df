"""Writes, tests and publishes rubrics."""
