"""Measures masking: how many credentials it hides, and how many ordinary values it hides by mistake.

    python -m benchmarks.masking cases.jsonl manifests/ more-manifests/

A row of a JSONL file is {"id", "form", "name", "input", "secrets"}. `form` is text, object, file or values,
`name` is the name of a file, and `secrets` lists the strings that must not remain. Each row is masked on its
own, with no value known beforehand.

In a folder, every string, number and boolean of every Kubernetes object is a value, except a Secret's data
and the schema of a CustomResourceDefinition. A value counts as hidden if any part of it is, whether or not it
is really a credential.
"""

import argparse
import json
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from donegate.core.masking.files import mask_file, mask_values
from donegate.core.masking.known import masking_scope
from donegate.core.masking.objects import mask
from donegate.core.masking.text import mask_text
from donegate.core.objects import MASK, Obj, dig
from donegate.core.yaml import dump, parse
from donegate.errors import BadInput


def masked(row: Obj) -> Any:
    with masking_scope():
        match row["form"]:
            case "text":
                return mask_text(row["input"])
            case "object":
                return mask(row["input"])
            case "file":
                return mask_file(row["name"], row["input"])
            case "values":
                return mask_values(row["input"])
    raise SystemExit(f"{row['id']}: the form must be text, object, file or values, not {row['form']!r}")


def leaked(row: Obj) -> list[str]:
    result = masked(row)
    texts = [json.dumps(result, ensure_ascii=False), *(str(value) for _, value in leaves(result))]
    return [secret for secret in row["secrets"] if any(secret in text for text in texts)]


def leaves(value: Any, path: str = "") -> Iterator[tuple[str, Any]]:
    if isinstance(value, dict):
        for key, item in value.items():
            yield from leaves(item, f"{path}.{key}")
    elif isinstance(value, list):
        for at, item in enumerate(value):
            yield from leaves(item, f"{path}[{at}]")
    elif value is not None:
        yield path, value


def measure_credentials(path: Path) -> None:
    rows = [json.loads(line) for line in path.read_text(encoding="utf-8").split("\n") if line.strip()]
    misses = [(row, secrets) for row in rows if (secrets := leaked(row))]
    for row, secrets in misses:
        print(f"MISS {row['id']} ({row['form']}): {secrets} remains in {masked(row)!r:.600}")
    print(f"{path}: {share(len(rows) - len(misses), len(rows))} cases hidden")


def objects_in(folder: Path) -> Iterator[Obj]:
    for path in sorted(folder.rglob("*")):
        if path.suffix not in (".yaml", ".yml", ".json") or not path.is_file():
            continue
        try:
            documents = [document.value for document in parse(path.read_text(encoding="utf-8"), path.name)]
        except BadInput:
            continue
        for document in documents:
            items = dig(document, "items", default=[document])
            yield from (item for item in items if dig(item, "kind") and dig(item, "metadata", "name"))


def measure_ordinary(folder: Path) -> None:
    objects = values = hidden = 0
    for obj in objects_in(folder):
        objects += 1
        shown = dict(leaves(as_shown(obj)))
        for path, value in leaves(obj):
            is_secret_data = obj["kind"] == "Secret" and path.startswith((".data.", ".stringData."))
            if is_secret_data or ".openAPIV3Schema." in path:
                continue
            values += 1
            if MASK in str(shown.get(path, MASK)):
                hidden += 1
                where = f"{obj['kind']} {obj['metadata']['name']} {path}"
                print(f"HIDDEN {where}: {first_change(str(value), str(shown.get(path, MASK)))}")
    print(f"{folder}: {share(hidden, values)} values hidden, in {objects} objects")


def as_shown(obj: Obj) -> Any:
    """As a model or a diff shows it: masked as an object, and then once more as text."""
    with masking_scope():
        text = mask_text(dump(mask(obj)))
    try:
        return parse(text, "masked")[0].value
    except BadInput:
        return {}


def first_change(before: str, after: str) -> str:
    start = max(0, after.index(MASK) - 40)
    return f"{before[start : start + 120]!r} -> {after[start : start + 70]!r}"


def share(part: int, whole: int) -> str:
    return f"{part} of {whole} ({part / max(whole, 1):.2%})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("paths", nargs="+", type=Path, help="JSONL files of cases, and folders of manifests")
    for path in parser.parse_args().paths:
        if path.is_dir():
            measure_ordinary(path)
        elif path.is_file():
            measure_credentials(path)
        else:
            parser.error(f"{path} does not exist")


if __name__ == "__main__":
    main()
