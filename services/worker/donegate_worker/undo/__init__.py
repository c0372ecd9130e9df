"""Undo: the writes that restore what a goal changed, offered as one diff."""
