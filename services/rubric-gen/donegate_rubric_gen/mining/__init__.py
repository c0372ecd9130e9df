"""Reads the audit stream for mining, and tells when a cluster of rows needs a new rubric."""
