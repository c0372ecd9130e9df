"""Finds the errors in an alert's Go templates that make Prometheus reject it."""

import re

from donegate.checks.scan import suggest

_TOKEN = re.compile(
    r"""/\*.*?(?:\*/|\Z)|"(?:[^"\\]|\\.)*"?|`[^`]*`?|'(?:[^'\\]|\\.)*'?|\}\}|\{\{|:=|[$.]?\w+|[^\s\w]""",
    re.DOTALL,
)
_GIVEN = ("$labels", "$value", "$externalLabels", "$externalURL")
_OPENERS = ("if", "range", "with", "define", "block")
# Go's keywords and functions, then Prometheus'.
_WORDS = {
    *_OPENERS,
    *("else", "end", "template", "break", "continue", "nil", "true", "false", "and", "or", "not", "call"),
    *("eq", "ne", "lt", "le", "gt", "ge", "html", "js", "urlquery", "index", "slice", "len"),
    *("print", "printf", "println"),
    *("query", "first", "label", "value", "strvalue", "sortByLabel", "args", "tmpl", "safeHtml", "match"),
    *("humanize", "humanize1024", "humanizeDuration", "humanizePercentage", "humanizeTimestamp"),
    *("toTime", "toDuration", "parseDuration", "now", "title", "toUpper", "toLower", "reReplaceAll"),
    *("stripPort", "stripDomain", "graphLink", "tableLink", "externalURL", "pathPrefix", "urlQueryEscape"),
}


def template_problem(text: str, *, any_function: bool = False) -> str | None:
    known, depth, position = set(_GIVEN), 0, 0
    while (start := text.find("{{", position)) >= 0:
        words = []
        for token in _TOKEN.finditer(text, start + 2):
            if token[0] == "}}":
                position = token.end()
                break
            words.append(token[0])
        else:
            return "{{ that is never closed"
        words = words[1:] if words[:1] == ["-"] else words
        if not words or {"{{", "}"} & set(words):
            return "braces that do not pair up around a value"
        if ":=" in words:
            known.update(words[: words.index(":=")])
        if undefined := [word for word in words if word[0] == "$" and word != "$" and word not in known]:
            return f"the undefined variable {undefined[0]}"
        unknown = [word for word in words if word.isidentifier() and word not in _WORDS]
        if unknown and not any_function:
            return f"the undefined function {unknown[0]}{suggest(unknown[0], sorted(_WORDS))}"
        depth += (words[0] in _OPENERS) - (words[0] == "end")
        if depth < 0:
            return "an {{ end }} that closes nothing"
    return "no {{ end }}" if depth else None
