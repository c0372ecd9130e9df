"""Runs the stack and the sandbox on this machine."""
