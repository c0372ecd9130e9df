"""Answers commands and queries from the bus."""
