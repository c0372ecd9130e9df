"""Makes the command read and write UTF-8 in every locale."""

import io
import os
import sys


def use_utf8() -> None:
    # In an ASCII locale, arguments, variables and file names were already decoded wrongly at startup.
    if sys.getfilesystemencoding() == "ascii":
        os.execv(sys.executable, [sys.executable, "-X", "utf8", *sys.orig_argv[1:]])
    # Files are read as UTF-8, so what is printed into one must be UTF-8 too.
    for stream in (sys.stdout, sys.stderr):
        if isinstance(stream, io.TextIOWrapper):
            stream.reconfigure(encoding="utf-8", errors="backslashreplace")
