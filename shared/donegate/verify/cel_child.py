"""The child process of `cel_process`. It runs until its input closes or it exceeds a limit."""

import pickle
import resource
import signal
import sys
from contextlib import suppress

from donegate.checks import cel

MEMORY_BYTES = 1 << 30


def main() -> None:
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    # macOS rejects this limit. There, only the CPU time limit bounds memory.
    with suppress(ValueError):
        resource.setrlimit(resource.RLIMIT_AS, (MEMORY_BYTES, MEMORY_BYTES))
    cel.problem("true", ())
    with suppress(EOFError):
        while True:
            cpu_seconds, function, arguments = pickle.load(sys.stdin.buffer)
            # SIGPROF ends the process, even inside C++. It counts CPU time, so machine load does not matter.
            signal.setitimer(signal.ITIMER_PROF, cpu_seconds)
            pickle.dump(getattr(cel, function)(*arguments), sys.stdout.buffer)
            sys.stdout.buffer.flush()
            signal.setitimer(signal.ITIMER_PROF, 0)


if __name__ == "__main__":
    main()
