"""The grader service: checks the work against the live cluster, and decides whether a goal is complete."""
