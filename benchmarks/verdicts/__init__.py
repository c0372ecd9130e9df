"""Measures how often `donegate run` gives the right verdict on small apps that really run."""
