"""Edits generated rubrics and changes their status."""

from collections.abc import Awaitable, Callable
from getpass import getuser

import typer

from donegate.core.yaml import dump
from donegate.errors import BadInput
from donegate.rubrics.client import RubricClient
from donegate.rubrics.messages import RubricSummary
from donegate.rubrics.rubric import DESCRIPTION, GeneratedRubric
from donegate_cli.console import say
from donegate_cli.editor import in_editor
from donegate_cli.input_files import read_paths
from donegate_cli.rubrics import with_library
from donegate_cli.rubrics.files import read_rubric, report


def change(command: Callable[[RubricClient], Awaitable[RubricSummary]]) -> None:
    report(with_library("approver", command))


def edit(agent: str, action: str, file: str | None, version: int | None) -> None:
    base = with_library("subscriber", lambda library: library.show(agent, action, version)).rubric
    edited = _from_file(file, base) if file else _from_editor(base)
    if (edited.agent, edited.action) != (agent, action):
        raise BadInput(f"{file} is the rubric of {edited.agent} {edited.action}")
    if (edited.text, edited.invariants) == (base.text, base.invariants):
        say("note", "nothing changed")
        return
    text, invariants = edited.text, edited.invariants
    # A generated description of the invariants does not count as an edit of the text.
    if edited.provenance.invariants_only and text.startswith(DESCRIPTION):
        text = base.text
    change(
        lambda library: library.edit(
            agent, action, base.version, text=text, invariants=invariants, by=getuser()
        )
    )


def _from_file(file: str, base: GeneratedRubric) -> GeneratedRubric:
    texts = read_paths([file])
    if len(texts) != 1:
        raise BadInput(f"{file} must be one file")
    return read_rubric(*texts.popitem(), base)


def _from_editor(base: GeneratedRubric) -> GeneratedRubric:
    text = dump(base.model_dump(mode="json", include={"criteria", "invariants"}, exclude_defaults=True))
    while True:
        text = in_editor(text)
        try:
            return read_rubric("the edit", text, base)
        except BadInput as error:
            say("fail", error.message)
            typer.confirm("Edit again?", default=True, abort=True, err=True)
