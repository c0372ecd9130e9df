"""Builds and reads the dialogs for Edit and Reject."""

import re

from donegate.core.objects import Obj
from donegate.errors import BadInput, Refused
from donegate.goal.events import GoalProposed
from donegate.goal.state import Goal
from donegate.goal.view.criteria import editable_criteria
from donegate.verify.rubric_file import Rubric, read_rubric, write_rubric
from donegate_slack.blocks import plain

FIRST_FIELD = "field-0"
# A field takes 3,000 characters. Several criteria share one only if that leaves room to type.
_MAX_FIELD_LENGTH = 3000
_SHARED_FIELD_LENGTH = 2000
_MAX_FIELDS = 20


def reject_form(goal: Goal, proposal: GoalProposed) -> Obj:
    return _form("reject", goal, proposal, [_field(0, "What should be different?")])


def edit_form(goal: Goal, proposal: GoalProposed) -> Obj:
    texts = _criteria_in_fields(goal, proposal)
    if len(texts) > _MAX_FIELDS or max(map(len, texts)) > _MAX_FIELD_LENGTH:
        raise Refused(f"These criteria are too long for a form. Edit them with: donegate edit {goal.id}")
    fields = [
        _field(number, "More criteria" if number else "Criteria, in YAML", text) | {"optional": True}
        for number, text in enumerate(texts)
    ]
    return _form("edit", goal, proposal, fields)


def entered_text(view: Obj) -> str:
    values = view["state"]["values"]
    return "\n".join((values[f"field-{n}"]["text"]["value"] or "").strip() for n in range(len(values)))


def edited_rubric(view: Obj, goal: Goal, proposal: GoalProposed) -> Rubric:
    text = entered_text(view)
    if text == "\n".join(_criteria_in_fields(goal, proposal)):
        raise BadInput("Nothing was changed.")
    return read_rubric(text, "line", default_namespace=goal.opened.namespace)


def _criteria_in_fields(goal: Goal, proposal: GoalProposed) -> list[str]:
    """Splits the rubric between criteria, so that no field starts with indentation that Slack may trim."""
    rubric = write_rubric(Rubric(namespace=goal.opened.namespace, criteria=editable_criteria(proposal)))
    fields = [""]
    for entry in re.split(r"(?m)^(?=- )", rubric):
        if len(fields[-1]) + len(entry) > _SHARED_FIELD_LENGTH:
            fields.append("")
        fields[-1] += entry
    return [text.strip() for text in fields]


def _field(number: int, label: str, text: str = "") -> Obj:
    element = {"type": "plain_text_input", "action_id": "text", "multiline": True}
    filled = element | ({"initial_value": text} if text else {})
    return {"type": "input", "block_id": f"field-{number}", "label": plain(label), "element": filled}


def _form(name: str, goal: Goal, proposal: GoalProposed, fields: list[Obj]) -> Obj:
    return {
        "type": "modal",
        "callback_id": name,
        "private_metadata": f"{goal.id} {proposal.position}",
        "title": plain(f"{name.capitalize()} revision {proposal.revision}"),
        "submit": plain("Draft again"),
        "close": plain("Cancel"),
        "blocks": fields,
    }
