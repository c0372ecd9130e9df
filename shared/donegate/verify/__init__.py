"""Runs checks against a cluster or a dump, and reads rubric files."""
