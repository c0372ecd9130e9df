"""Exports and imports generated rubrics."""

from getpass import getuser
from pathlib import Path

from pydantic import ValidationError

from donegate.core.payloads import format_validation_errors
from donegate.core.yaml import parse
from donegate.errors import BadInput
from donegate.rubrics.client import RubricClient
from donegate.rubrics.messages import RubricSummary
from donegate.rubrics.names import digest, file_name
from donegate.rubrics.rubric import GeneratedRubric
from donegate_cli.console import say
from donegate_cli.input_files import file_errors, read_paths
from donegate_cli.rubrics import with_library


def export(folder: Path, agent: str | None) -> None:
    async def current(library: RubricClient) -> list[GeneratedRubric]:
        listed = [one for one in (await library.list()).rubrics if one.version and agent in (None, one.agent)]
        return [(await library.show(one.agent, one.action)).rubric for one in listed]

    files: dict[str, tuple[str, GeneratedRubric]] = {}
    for rubric in sorted(with_library("subscriber", current), key=lambda one: (one.agent, one.action)):
        name = file_name(rubric.agent, rubric.action)
        # On macOS and Windows, names that differ only in case are one file.
        if name.lower() in files:
            name = f"{name.removesuffix('.json')}.{digest(name)[:8]}.json"
        files[name.lower()] = name, rubric
    with file_errors():
        folder.mkdir(parents=True, exist_ok=True)
        for name, rubric in files.values():
            (folder / name).write_text(rubric.as_file(), encoding="utf-8")
            print(folder / name)
    if not files:
        say("note", "no rubrics to export")


def import_(paths: list[str]) -> None:
    rubrics = [read_rubric(name, text) for name, text in read_paths(paths).items()]

    async def store(library: RubricClient) -> None:
        for rubric in rubrics:
            report(await library.import_(rubric, by=getuser()))

    with_library("approver", store)


def read_rubric(source: str, text: str, base: GeneratedRubric | None = None) -> GeneratedRubric:
    """Parses a rubric. Missing fields are taken from `base`."""
    documents = parse(text, source)
    if len(documents) != 1 or not isinstance(documents[0].value, dict):
        raise BadInput(f"{source}: expected one rubric, as `donegate rubrics export` writes it")
    try:
        return GeneratedRubric.model_validate((base.model_dump() if base else {}) | documents[0].value)
    except ValidationError as error:
        line = documents[0].line_of(error.errors()[0]["loc"])
        raise BadInput(f"{source}:{line}: {format_validation_errors(error)}") from None


def report(listed: RubricSummary) -> None:
    state = f"version {listed.version} is {listed.status}" if listed.version else listed.status
    if listed.draft_version not in (None, listed.version):
        state += f", and version {listed.draft_version} is a draft"
    if listed.pinned:
        state += " (pinned)"
    say("pass", f"{listed.agent} {listed.action}: {state}")
