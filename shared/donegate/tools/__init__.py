"""The read-only tools that the planner and the worker give to a model."""
