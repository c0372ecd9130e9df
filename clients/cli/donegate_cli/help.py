"""Lists the commands in sections. Typer does that only with rich, which is slow to import."""

from typing import Any

from typer.core import TyperGroup

_FIRST = ("run", "verify")


class SectionedHelp(TyperGroup):
    def format_commands(self, ctx: Any, formatter: Any) -> None:
        sections: dict[str, list[str]] = {"Start here": [*_FIRST]}
        for name, command in self.commands.items():
            if name not in _FIRST:
                sections.setdefault(getattr(command, "rich_help_panel", ""), []).append(name)
        width = max(map(len, self.commands))
        for title, names in sections.items():
            with formatter.section(title):
                formatter.write_dl(
                    [(name.ljust(width), self.commands[name].get_short_help_str(200)) for name in names]
                )
