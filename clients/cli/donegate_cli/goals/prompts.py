"""Prompts at the terminal without blocking the event loop, which the services may share."""

import asyncio
import sys

from donegate_cli.console import err


def can_ask() -> bool:
    return sys.stdin.isatty() and sys.stderr.isatty()


async def ask(prompt: str) -> str | None:
    """Reads one line. Returns None at the end of input."""
    err.print(prompt, end=" ", style="bold")
    loop, typed = asyncio.get_running_loop(), asyncio.Event()
    loop.add_reader(sys.stdin, typed.set)
    try:
        await typed.wait()
    finally:
        loop.remove_reader(sys.stdin)
    line = sys.stdin.readline()
    return line.strip() if line else None


async def choose(question: str, *choices: str) -> str | None:
    """Asks until the answer is the start of a choice. Enter alone chooses nothing."""
    menu = ", ".join(f"[{choice[0]}]{choice[1:]}" for choice in choices)
    while (answer := await ask(f"{question} {menu}:")) is not None:
        if matching := [choice for choice in choices if answer and choice.startswith(answer.lower())]:
            return matching[0]
    err.print()
    return None
