"""The `read_file` and `search` tools, for attached files and the workspace. Text is masked first."""

import asyncio
from collections.abc import Mapping
from difflib import get_close_matches
from fnmatch import fnmatchcase

from pydantic import Field

from donegate.core.masking.files import mask_file
from donegate.errors import BadInput
from donegate.tools.results import Arguments, paged, shortened, word_pattern


class ReadFile(Arguments):
    path: str


class Search(Arguments):
    text: str = Field("", description="word|word; empty lists files")
    glob: str = "*"


class Files:
    def __init__(self, texts: Mapping[str, str]) -> None:
        self._texts = texts
        self._masked: dict[str, str] = {}

    async def read(self, request: ReadFile) -> str:
        path = request.path if request.path in self._texts else request.path.removeprefix("./")
        if path not in self._texts:
            nearest = get_close_matches(path, self._texts, n=5, cutoff=0.3) or [*self._texts][:5]
            raise BadInput(f"There is no file {request.path}. Nearest: {', '.join(nearest)}")
        return paged(await asyncio.to_thread(self._text, path), request.page)

    async def search(self, request: Search) -> str:
        lines = await asyncio.to_thread(self._search, request)
        return paged("\n".join([f"# {len(lines)} found", *lines]), request.page)

    def _search(self, request: Search) -> list[str]:
        globs = (request.glob, request.glob.replace("**/", ""), f"*/{request.glob}")
        paths = sorted(path for path in self._texts if any(fnmatchcase(path, glob) for glob in globs))
        if not request.text:
            return paths
        pattern = word_pattern(request.text)
        # Matches are in the masked text, so that a search cannot confirm a guess at a secret.
        return [
            f"{path}:{number}: {shortened(line.strip(), 200)}"
            for path in paths
            if pattern.search(self._texts[path])
            for number, line in enumerate(self._text(path).splitlines(), 1)
            if pattern.search(line)
        ]

    def _text(self, path: str) -> str:
        if path not in self._masked:
            self._masked[path] = mask_file(path, self._texts[path])
        return self._masked[path]
