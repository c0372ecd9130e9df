"""Parses litellm model names without importing litellm, which takes seconds."""

import re

_FAMILIES = {"anthropic": r"claude", "openai": r"gpt|(^|/)o\d", "gemini": r"gemini|gemma"}


def family(model: str) -> str:
    """Return the vendor that trained the model, wherever it is hosted."""
    matches = (name for name, pattern in _FAMILIES.items() if re.search(pattern, model.lower()))
    return next(matches, model.partition("/")[0])


def provider(model: str) -> str:
    """Return the provider that serves the model."""
    return model.partition("/")[0] if "/" in model else family(model)


def same_model(one: str | None, other: str | None) -> bool:
    return bool(one and other and one.rpartition("/")[2] == other.rpartition("/")[2])
