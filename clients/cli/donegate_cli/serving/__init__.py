"""Implements `up`, `serve` and `url`."""
