"""Who reviews, and how a log is condensed."""

import pytest

from donegate.review.criterion import most_independent
from donegate.review.logs import condensed

CLAUDE, GPT = "anthropic/claude-sonnet-5", "openai/gpt-5.6"


@pytest.mark.parametrize(
    ("panel", "chosen"),
    [
        ({"a": CLAUDE, "b": "bedrock/claude-opus-5", "c": GPT}, ["c"]),
        ({"a": CLAUDE, "b": "anthropic/claude-opus-5"}, ["b"]),
        ({"a": CLAUDE}, ["a"]),
        ({"a": "", "b": ""}, ["a", "b"]),
    ],
)
def test_the_most_independent_jurors_review(panel, chosen):
    assert list(most_independent(panel, CLAUDE)) == chosen


def test_probes_hide_no_other_line():
    probes = [f'10.0.0.{n} [12:00:{n:02}] "GET / HTTP/1.1" 200 -' for n in range(60)]
    log = "\n".join(["cannot open /data", probes[0].replace(" 200 ", " 500 "), *probes])
    assert condensed(log, 500).splitlines() == [
        "cannot open /data",
        '10.0.0.0 [12:00:00] "GET / HTTP/1.1" 500 -',
        f"{probes[-1]}  [the last of 60 such lines]",
    ]


def test_a_long_log_keeps_its_end():
    shown = condensed("\n".join(letter * 50 for letter in "abcdef"), 120)
    assert shown.splitlines() == ["[earlier lines are not shown]", "e" * 50, "f" * 50]
