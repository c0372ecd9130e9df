"""Defines tools, and runs the tool calls of one turn."""

import asyncio
import json
import time
from collections.abc import Awaitable, Callable, Mapping
from dataclasses import dataclass, field
from itertools import groupby
from typing import Any

from pydantic import BaseModel, ValidationError

from donegate.core.masking.text import mask_text
from donegate.core.objects import Obj
from donegate.core.payloads import format_validation_errors
from donegate.errors import DonegateError, Unavailable
from donegate.llm.context import trimmed
from donegate.llm.prompts import PROMPTS
from donegate.llm.schema import compact_json, schema_text

OnCall = Callable[[str, Obj, str, bool, float], Awaitable[None]]


@dataclass(frozen=True)
class Stop:
    """Ends the run. `result` is what the model reads if the transcript is continued."""

    name: str
    value: Any = None
    result: str = "Noted."


@dataclass(frozen=True)
class Tool:
    name: str
    description: str
    arguments: type[BaseModel]
    run: Callable[[Any], Awaitable[str | Stop]]
    read_only: bool = False

    @property
    def definition(self) -> str:
        head = compact_json({"name": self.name, "description": self.description})[:-1]
        return f'{{"type":"function","function":{head},"parameters":{schema_text(self.arguments)}}}}}'


@dataclass
class Call:
    id: str
    name: str
    text: str
    tool: Tool | None
    arguments: Obj = field(default_factory=dict)
    result: str = PROMPTS["skipped"].format(why="the turn was interrupted")
    success: bool = False
    malformed: bool = False
    stop: Stop | None = None

    @property
    def read_only(self) -> bool:
        return self.tool is not None and self.tool.read_only

    @property
    def fingerprint(self) -> int:
        return hash((self.name, json.dumps(self.arguments, sort_keys=True), self.result))


@dataclass(frozen=True)
class Toolbox:
    tools: Mapping[str, Tool]
    max_result_chars: int
    deadline: float
    on_call: OnCall | None

    def call(self, request: Obj) -> Call:
        name = request["function"]["name"]
        return Call(request["id"], name, request["function"]["arguments"], self.tools.get(name))

    async def run(self, calls: list[Call]) -> None:
        """Run consecutive read-only calls concurrently, and all others in order."""
        stopped = failed = False
        for read_only, group in groupby(calls, key=lambda call: call.read_only):
            for batch in [list(group)] if read_only else [[call] for call in group]:
                if stopped or (failed and not read_only):
                    why = "an earlier call ended the turn" if stopped else "an earlier call failed"
                    for call in batch:
                        call.result = PROMPTS["skipped"].format(why=why)
                    continue
                await self._run_concurrently(batch)
                stopped = any(call.stop for call in batch)
                failed = failed or not (read_only or batch[0].success)

    async def _run_concurrently(self, calls: list[Call]) -> None:
        for error in await asyncio.gather(*map(self._run_call, calls), return_exceptions=True):
            if error:
                raise error

    async def _run_call(self, call: Call) -> None:
        arguments = self._parse_arguments(call)
        if call.tool is None or arguments is None:
            call.malformed = True
            return
        started = time.monotonic()
        call.result = PROMPTS["interrupted"]
        try:
            # A write has no deadline: if it were interrupted, its effect would be unknown.
            async with asyncio.timeout_at(self.deadline if call.read_only else None) as timeout:
                result = await call.tool.run(arguments)
            call.success = True
        except TimeoutError:
            if not timeout.expired():
                raise
            result = call.result
        except Unavailable:
            raise
        except DonegateError as error:
            result = f"Error: {error.message}"
        if isinstance(result, Stop):
            call.stop, result = result, result.result
        # Masking comes first, because half of a secret would no longer be recognised.
        call.result = trimmed(mask_text(result), self.max_result_chars) or "(empty)"
        if self.on_call:
            await self.on_call(
                call.name, call.arguments, call.result, call.success, time.monotonic() - started
            )

    def _parse_arguments(self, call: Call) -> BaseModel | None:
        if call.tool is None:
            call.result = PROMPTS["no_such_tool"].format(name=call.name[:80], names=", ".join(self.tools))
            return None
        try:
            arguments = call.tool.arguments.model_validate_json(call.text)
        except ValidationError as error:
            call.result = PROMPTS["bad_arguments"].format(
                name=call.name, problems=format_validation_errors(error)
            )
            return None
        call.arguments = json.loads(call.text)
        return arguments
