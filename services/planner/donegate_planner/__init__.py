"""The planner service: handles commands and queries, and drafts proposals."""
