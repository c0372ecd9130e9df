"""Opens text in the user's editor."""

import os
import subprocess
from pathlib import Path
from tempfile import TemporaryDirectory

from donegate.errors import BadInput
from donegate_cli.input_files import read_paths


def in_editor(text: str) -> str:
    editor = os.environ.get("VISUAL") or os.environ.get("EDITOR") or "vi"
    with TemporaryDirectory() as folder:
        path = Path(folder, "rubric.yaml")
        path.write_text(text, encoding="utf-8")
        if subprocess.run(["sh", "-c", f'{editor} "$0"', path], check=False).returncode:
            raise BadInput(f"the editor {editor} failed, so nothing changed")
        return read_paths([str(path)]).popitem()[1]
