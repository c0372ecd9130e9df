"""Audit rows as a spreadsheet saves them."""

import pytest

from donegate.rubrics.rows import BadRow, read_rows


def rows(tmp_path, text):
    (tmp_path / "calls.csv").write_text(text, encoding="utf-8")
    return [row for _, row in read_rows(tmp_path / "calls.csv")]


@pytest.mark.parametrize(
    ("cell", "seconds"),
    [("0,35", 0.35), ("0.35", 0.35), ("1.234,5", 1234.5), ("1 234,5", 1234.5), ("2,5E-03", 0.0025)],
)
def test_a_semicolon_file_may_have_decimal_commas(tmp_path, cell, seconds):
    [row] = rows(
        tmp_path, f"agent;action;arguments;response;duration;time\nops;get;{{}};1,5;{cell};1900000000,5\n"
    )
    assert (row.duration, row.time.timestamp(), row.response) == (seconds, 1900000000.5, "1,5")


def test_an_ambiguous_number_in_a_comma_file_is_not_guessed(tmp_path):
    [row] = rows(tmp_path, 'agent,action,arguments,duration\nops,get,{},"1,234"\n')
    assert isinstance(row, BadRow)
    assert "duration" in row.reason
