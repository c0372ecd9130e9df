"""Acceptance criteria, the checks that they carry, and their outcomes. Data only."""
