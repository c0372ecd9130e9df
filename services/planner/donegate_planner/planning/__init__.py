"""Turns a request into a proposal."""
