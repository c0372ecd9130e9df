"""Implements the commands that start, show and control goals."""
