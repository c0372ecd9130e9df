"""Runs CEL in child processes with limits on time and memory, which the library lacks.

Almost every evaluation takes under a millisecond, so the caller waits for it. One that is not done in a tenth
of a second is stopped, and run again in a second process, for which only a background thread waits.
"""

import asyncio
import atexit
import pickle
import subprocess
import sys
from concurrent.futures import Future, ThreadPoolExecutor
from contextlib import suppress
from threading import Lock
from time import monotonic
from typing import Any

from donegate.checks.probes import CelResult
from donegate.core.objects import MASK

_FOREGROUND_CPU_SECONDS = 0.1
_CPU_SECONDS = 1.0
_OVER_LIMIT = "needs more than 1 s or 1 GiB, the limits for one object"


class _Child:
    def __init__(self) -> None:
        self._process: subprocess.Popen[bytes] | None = None
        self._lock = Lock()

    def call(self, cpu_seconds: float, function: str, *arguments: Any) -> Any:
        """Calls a function of `checks.cel`. Returns None if a limit ended the process."""
        with self._lock:
            process = self.start()
            assert process.stdin and process.stdout
            try:
                pickle.dump((cpu_seconds, function, arguments), process.stdin)
                process.stdin.flush()
                return pickle.load(process.stdout)
            except EOFError, BrokenPipeError:
                self.stop()
                return None
            except BaseException:
                # An unread answer must not reach the next caller.
                self.stop()
                raise

    def start(self) -> subprocess.Popen[bytes]:
        if self._process is None or self._process.poll() is not None:
            self.stop()
            self._process = subprocess.Popen(
                # -P keeps the working folder, which may be anyone's, off the import path.
                [sys.executable, "-P", "-m", "donegate.verify.cel_child"],
                stdin=subprocess.PIPE,
                stdout=subprocess.PIPE,
                stderr=subprocess.DEVNULL,
                start_new_session=True,
            )
        return self._process

    def stop(self) -> None:
        if self._process:
            with suppress(BrokenPipeError), self._process as process:
                process.kill()
            self._process = None


class CelProcess:
    def __init__(self) -> None:
        self._foreground, self._background = _Child(), _Child()
        self._thread = ThreadPoolExecutor(1, thread_name_prefix="cel")
        # Expressions whose last evaluation was slow. The next one starts in the background.
        self._slow: set[str] = set()

    def evaluate(self, expression: str, variables: dict[str, Any]) -> CelResult | Future[CelResult]:
        return self._run("evaluate", expression, variables, MASK)

    async def search_async(self, pattern: str, text: str) -> CelResult:
        result = self._run("search", pattern, text)
        return await asyncio.wrap_future(result) if isinstance(result, Future) else result

    def compile_error(self, expression: str, *variables: str) -> str:
        """Returns why the expression does not compile, or "" if it does."""
        found = self._foreground.call(_CPU_SECONDS, "problem", expression, variables)
        return _OVER_LIMIT if found is None else str(found)

    def pattern_error(self, pattern: str) -> str:
        """Returns why the pattern is not valid RE2, or "" if it is."""
        return _to_result(self._foreground.call(_CPU_SECONDS, "search", pattern, "")).detail

    def stop(self) -> None:
        self._foreground.stop()
        self._background.stop()

    def _run(self, function: str, source: str, *arguments: Any) -> CelResult | Future[CelResult]:
        if source not in self._slow:
            answer = self._foreground.call(_FOREGROUND_CPU_SECONDS, function, source, *arguments)
            if answer is not None:
                return _to_result(answer)
            self._slow.add(source)
            self._foreground.start()  # Now, so that the next caller does not wait for it.
        return self._thread.submit(self._run_in_background, function, source, *arguments)

    def _run_in_background(self, function: str, source: str, *arguments: Any) -> CelResult:
        began = monotonic()
        answer = self._background.call(_CPU_SECONDS, function, source, *arguments)
        if monotonic() - began < _FOREGROUND_CPU_SECONDS:
            self._slow.discard(source)
        return _to_result(answer)


def _to_result(answer: Any) -> CelResult:
    return CelResult("unknown", _OVER_LIMIT) if answer is None else CelResult(*answer)


CEL = CelProcess()
atexit.register(CEL.stop)
