"""Validates a rubric's text. Each problem is sent back to the model that wrote it."""

import re
from collections import Counter
from collections.abc import Iterator
from typing import Any

from donegate.core.objects import MASK
from donegate.rubrics.mining.summary import RowCluster
from donegate.rubrics.rows import AuditRow

MIN_WORDS, MAX_WORDS = 80, 150
MAX_CHARACTERS = 4000

_VAGUE = re.compile(
    r"\b(?:(?:in)?appropriate(?:ly)?|(?:un)?reasonabl[ey]|(?:in)?adequate(?:ly)?|(?:un)?satisfactory"
    r"|(?:high|good|poor|low)[- ]quality|best practices?|as expected|as needed|and so on|etc)\b",
    re.IGNORECASE,
)
_WORD = re.compile(r"\w+(?:[-.@:/]\w+)*")


def text_problems(text: str, cluster: RowCluster) -> list[str]:
    problems = []
    words = len(text.split())
    if not MIN_WORDS <= words <= MAX_WORDS:
        problems.append(f"it has {words} words; it must have {MIN_WORDS} to {MAX_WORDS}")
    if len(text) > MAX_CHARACTERS:
        problems.append(f"it is longer than {MAX_CHARACTERS} characters")
    if not text.lstrip().startswith("A PASS means"):
        problems.append('it must begin with "A PASS means"')
    if not re.search(r"KILL on\W+\w", text):
        problems.append('it must go on with "KILL on" and the defects')
    if vague := sorted({match[0].lower() for match in _VAGUE.finditer(text)}):
        problems.append(f"nobody can refute these words, so say what to look for: {', '.join(vague)}")
    names = {key for row in cluster.samples if isinstance(row.arguments, dict) for key in row.arguments}
    if names and not any(_normalize(name) in _normalize(text) for name in names):
        problems.append(f"it names none of the arguments: {', '.join(sorted(names)[:20])}")
    if quoted := sorted(value for value in _sample_specific_values(cluster) if _mentions(text, value)):
        problems.append(f"these values belong to single samples, so leave them out: {', '.join(quoted[:20])}")
    return problems


def _normalize(text: str) -> str:
    return re.sub(r"[\W_]+", "", text).lower()


def _mentions(text: str, value: str) -> bool:
    return value in text and re.search(rf"(?<!\w){re.escape(value)}(?!\w)", text) is not None


def _sample_specific_values(cluster: RowCluster) -> set[str]:
    """Return the values that only some samples have. Names of fields and tools do not count."""
    rows = cluster.samples + cluster.counter_examples
    counts = Counter(value for row in rows for value in set(_values(row)))
    names = [cluster.agent, cluster.action, *(row.tool for row in rows)]
    names += [key for row in rows for key in _keys([row.arguments, row.response])]
    vocabulary = {word for name in names for word in (name, *re.split(r"[\W_]+", name))}
    return {value for value, count in counts.items() if count < len(cluster.samples)} - vocabulary


def _values(row: AuditRow) -> Iterator[str]:
    """Yield short argument values, and any word that looks like an id, a date or an amount."""
    for leaf in _leaves(row.arguments):
        if 3 <= len(leaf) <= 80 and leaf != MASK:
            yield leaf
    for leaf in _leaves([row.arguments, row.response]):
        yield from (word for word in _WORD.findall(leaf) if len(word) >= 3 and re.search(r"[\d@]", word))


def _leaves(value: Any) -> Iterator[str]:
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _leaves(child)
    elif value is not None and not isinstance(value, bool):
        yield str(value)


def _keys(value: Any) -> Iterator[str]:
    if isinstance(value, dict):
        # A map's keys may be ids.
        yield from (key for key in value if not re.search(r"\d\d", key))
    if isinstance(value, dict | list):
        for child in value.values() if isinstance(value, dict) else value:
            yield from _keys(child)
