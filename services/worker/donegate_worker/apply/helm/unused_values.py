"""Finds the values that a chart does not use. Helm ignores them silently, so a misspelt one has no effect."""

import io
import re
import tarfile
from base64 import urlsafe_b64decode
from collections.abc import Iterator
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from rapidfuzz import process
from rapidfuzz.distance import OSA

from donegate.core.objects import Obj
from donegate.core.yaml import parse
from donegate.errors import BadInput
from donegate.goal.charts import Chart
from donegate.manifests.supplied import values_of

_MAX_BYTES = 50 << 20
_MAX_DEPTH = 5
_MAX_KEYS = 10
# How a template or a schema names a value: `.Values.image.tag`, or `"tag"` for `index` and `dig`.
_MENTION = re.compile(r'[."]([\w-]+)')
_SET_KEY = re.compile(r"(?:^|(?<!\\),)((?:\\.|[^=,{}\\])++)=")


@dataclass
class _Contents:
    defaults: Obj = field(default_factory=dict)
    mentioned: set[str] = field(default_factory=set)
    bytes_left: int = _MAX_BYTES


def unused_values(chart: Chart) -> dict[str, str]:
    """Maps each unused key to the chart's key that it resembles, or to ""."""
    contents = _Contents()
    try:
        contents.defaults = _read(urlsafe_b64decode(chart.archive), contents, 0)[1]
        layers = [*values_of(chart), *map(_as_values, _set_keys(chart))]
    except BadInput, tarfile.TarError:
        return {}  # Helm reports what is wrong with the chart.
    # A value may be there for another value's template, or as a YAML anchor.
    given = "\n".join(chart.values.values())
    contents.mentioned |= {"global", "tags", *re.findall(r"\.Values\.(\w+)", given)}
    contents.mentioned |= set(re.findall(r"(?m)^([\w.-]+): +&", given))
    found = (pair for layer in layers for pair in _unused((), layer, contents.defaults, contents.mentioned))
    return dict(list(dict(found).items())[:_MAX_KEYS])


def _unused(
    path: tuple[str, ...], given: Obj, defaults: Obj, mentioned: set[str]
) -> Iterator[tuple[str, str]]:
    for key, value in given.items():
        if isinstance(value, dict) and isinstance(defaults.get(key), dict):
            yield from _unused((*path, key), value, defaults[key], mentioned)
        elif key not in defaults and key not in mentioned:
            similar = _similar(str(key), defaults)
            # A template may pass a whole mapping on, so a new key in one counts only if it looks misspelt.
            if similar or not path:
                yield ".".join((*path, str(key))), similar and ".".join((*path, similar))


def _similar(key: str, defaults: Obj) -> str:
    names = [str(name) for name in defaults]
    best = process.extractOne(
        key, names, scorer=OSA.distance, processor=str.lower, score_cutoff=1 if len(key) < 8 else 2
    )
    return best[0] if best and len(key) > 2 else ""


def _set_keys(chart: Chart) -> Iterator[str]:
    yield from chart.set_files
    for flag, arguments in chart.set.items():
        for argument in arguments:
            if flag in ("set", "set-string"):
                yield from _SET_KEY.findall(re.sub(r"=\{[^{}]*+\}", "=", argument))
            elif not argument.startswith("{"):
                yield argument.partition("=")[0]


def _as_values(key: str) -> Obj:
    names = re.split(r"(?<!\\)\.", key.partition("[")[0])
    values: Any = None
    for name in reversed(names):
        values = {name.replace("\\", ""): values}
    return dict(values)


def _read(archive: bytes, contents: _Contents, depth: int) -> tuple[str, Obj]:
    files = {}
    with tarfile.open(fileobj=io.BytesIO(archive)) as tar:
        for member in tar:
            contents.bytes_left -= member.size + tarfile.BLOCKSIZE
            if contents.bytes_left < 0 or depth > _MAX_DEPTH:
                raise BadInput("the chart is too large to search")
            if member.isfile() and (file := tar.extractfile(member)):
                files[member.name.partition("/")[2]] = file.read()
    return _chart_in(files, contents, depth)


def _chart_in(files: dict[str, bytes], contents: _Contents, depth: int) -> tuple[str, Obj]:
    """Returns the chart's name and its default values, with those of its subcharts."""
    subcharts: dict[str, Obj] = {}
    folders: dict[str, dict[str, bytes]] = {}
    for name, data in files.items():
        top, _, rest = name.partition("/")
        folder, _, inner = rest.partition("/")
        if top == "charts" and inner and depth < _MAX_DEPTH:
            folders.setdefault(folder, {})[inner] = data
        elif top == "charts" and name.endswith(".tgz"):
            subcharts.update([_read(data, contents, depth + 1)])
        elif top != "crds" and not name.endswith(".md"):
            contents.mentioned.update(_MENTION.findall(data.decode(errors="replace")))
    subcharts.update(_chart_in(inner_files, contents, depth + 1) for inner_files in folders.values())
    metadata = _mapping(files.get("Chart.yaml", b""))
    for dependency in metadata.get("dependencies") or ():
        if isinstance(dependency, dict) and dependency.get("alias"):
            subcharts[dependency["alias"]] = subcharts.get(dependency.get("name", ""), {})
    return str(metadata.get("name")), _merged(subcharts, _mapping(files.get("values.yaml", b"")))


def _mapping(data: bytes) -> Obj:
    with suppress(IndexError):
        value = parse(data.decode(errors="replace"), "the chart", last_key_wins=True)[0].value
        return value if isinstance(value, dict) else {}
    return {}


def _merged(left: Obj, right: Obj) -> Obj:
    both = (key for key in left if isinstance(left[key], dict) and isinstance(right.get(key), dict))
    return left | right | {key: _merged(left[key], right[key]) for key in both}
