"""Messages in Block Kit, within Slack's limits.

All text goes in rich text elements, which Slack shows as they are: nothing in them can ping or link.
"""

import hashlib
import html
import json
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import groupby
from typing import Literal, NamedTuple

from donegate.core.objects import Obj

# Slack refuses a message whose blocks come to about 13,000 characters. The rest is for its foot.
PAGE = 8000
# JSON may spell a character in twelve, and a piece must fit on a page.
_PIECE = 500
_ELEMENT = 130


class Line(NamedTuple):
    text: str
    style: Literal["", "bold", "italic", "code"] = ""


class Button(NamedTuple):
    label: str
    action: str
    # Of the proposal, block or offer that the button was shown with.
    position: int = 0
    style: Literal["", "primary", "danger"] = ""
    # Slack asks this before it passes the click on.
    question: str = ""


@dataclass(frozen=True)
class Message:
    """`key` stays the same for as long as this is the same message, whatever it says."""

    key: str
    text: str
    blocks: list[Obj]

    @property
    def digest(self) -> str:
        return hashlib.sha256(json.dumps([self.text, self.blocks]).encode()).hexdigest()[:16]


def clipped(text: str, length: int) -> str:
    return text if len(text) <= length else f"{text[: length - 1]}…"


def escaped(text: str) -> str:
    """For the places where Slack reads markup, as in a notification's text."""
    return html.escape(clipped(text, 700), quote=False)


def plain(text: str) -> Obj:
    return {"type": "plain_text", "text": text, "emoji": False}


def pieces(lines: Iterable[Line]) -> Iterator[Line]:
    for text, style in lines:
        for row in f"{text}\n".splitlines(keepends=True):
            yield from (Line(row[start : start + _PIECE], style) for start in range(0, len(row), _PIECE))


def within(lines: Iterable[Line], room: int, rest: str) -> list[Line]:
    """The pieces that fit. If some do not, `rest` says where to read them."""
    pages = _pages(pieces(lines), room - 400)
    kept = next(pages, [])
    return [*kept, Line(f"\n… Too long to show it all. {rest}\n", "bold")] if next(pages, None) else kept


def _pages(parts: Iterable[Line], room: int) -> Iterator[list[Line]]:
    page: list[Line] = []
    used = 0
    for part in parts:
        used += _size(part, page)
        if page and used > room:
            yield page
            page, used = [], _size(part, [])
        page.append(part)
    if page:
        yield page


def _size(part: Line, before: Sequence[Line]) -> int:
    return len(json.dumps(part.text)) + (0 if before and before[-1].style == part.style else _ELEMENT)


def messages(key: str, text: str, parts: Iterable[Line], foot: list[Obj]) -> list[Message]:
    """As many as the pieces need. The foot, which may change, is on the last."""
    bodies = [[rich_text(page)] for page in _pages(parts, PAGE)]
    bodies[-1] += foot
    return [Message(f"{key}.{number}", escaped(text), blocks) for number, blocks in enumerate(bodies)]


def rich_text(parts: Iterable[Line]) -> Obj:
    sections = []
    for is_code, section in groupby(parts, lambda part: part.style == "code"):
        elements = [
            {"type": "text", "text": "".join(part.text for part in run)}
            | ({"style": {style: True}} if style in ("bold", "italic") else {})
            for style, run in groupby(section, lambda part: part.style)
        ]
        kind = "rich_text_preformatted" if is_code else "rich_text_section"
        sections.append({"type": kind, "elements": elements})
    return {"type": "rich_text", "elements": sections}


def actions(goal_id: str, buttons: Sequence[Button]) -> list[Obj]:
    elements = [_button(goal_id, button) for button in buttons]
    return [{"type": "actions", "elements": elements}] if elements else []


def _button(goal_id: str, button: Button) -> Obj:
    element: Obj = {
        "type": "button",
        "text": plain(clipped(button.label, 75)),
        "action_id": button.action,
        "value": f"{goal_id} {button.position}",
    }
    if button.style:
        element["style"] = button.style
    if button.question:
        answers = {"confirm": plain(button.label), "deny": plain("Cancel")}
        element["confirm"] = {"title": plain(f"{button.label}?"), "text": plain(button.question), **answers}
    return element
