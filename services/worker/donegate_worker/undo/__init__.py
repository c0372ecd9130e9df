"""Undo: the writes that restore what a goal changed, offered as one diff."""

from donegate_worker.undo.offer import offer_undo

__all__ = ["offer_undo"]
