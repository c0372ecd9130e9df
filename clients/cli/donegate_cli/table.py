"""Prints tables."""

from rich.table import Table

from donegate_cli.console import out, plain


def print_table(headings: str, rows: list[list[object]]) -> None:
    """Prints a table at full width, because people copy names from it."""
    table = Table(*headings.split(), box=None, pad_edge=False)
    for row in rows:
        table.add_row(*("-" if cell is None else plain(str(cell)).replace("\n", " ") for cell in row))
    for line in out.render_lines(table, out.options.update(width=10_000), pad=False):
        out.print("".join(segment.text for segment in line).rstrip())
