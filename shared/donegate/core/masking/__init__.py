"""Finds and hides credentials. It does no I/O.

`mask` depends on the object alone. `mask_text` also hides the values that the current `masking_scope` has
learnt, which are those of one goal or request.
"""
