"""Clusters audit rows, and finds the invariants that they share."""
