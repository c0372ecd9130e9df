"""Prints results to standard output, and progress with fixed marks to standard error."""

import re

from rich.console import Console
from rich.text import Text

# No markup: text from tasks, models and clusters stays text.
out = Console(markup=False, highlight=False, emoji=False, soft_wrap=True)
err = Console(markup=False, highlight=False, emoji=False, soft_wrap=True, stderr=True)

MARKS = {
    "step": ("►", "cyan"),
    "pass": ("✔", "green"),
    "fail": ("✗", "red"),
    "warning": ("!", "yellow"),
    "unknown": ("?", "yellow"),
    "waiting": ("◎", "yellow"),
    "note": ("•", "dim"),
    "open": ("○", "dim"),
    "holds": ("●", "green"),
}


def plain(text: str) -> str:
    """Removes control characters, with which a log line could redraw the terminal."""
    return re.sub(r"[\x00-\x08\x0b-\x1f\x7f-\x9f]", "", text)


def marked(mark: str, text: str, indent: int = 0) -> Text:
    return Text.assemble(" " * indent, MARKS[mark], " ", plain(text).replace("\n", "\n  " + " " * indent))


def say(mark: str, text: str, indent: int = 0) -> None:
    err.print(marked(mark, text, indent))


def price(cost: float | None) -> str:
    return "cost unknown" if cost is None else f"${cost:.4f}"
