import pytest

from donegate_rubric_gen.generation.text_rules import text_problems
from tests.rubrics.calls import TEXT, cluster_of, row

CLUSTER = cluster_of(
    [
        row({"name": name, "replicas": 2, "mode": "rolling"}, response=f'{{"ticket": "T-{n}00"}}')
        for n, name in enumerate(["checkout", "cart", "billing", "search", "mail"], 1)
    ]
)


def test_a_sound_text_may_use_what_all_samples_share():
    assert text_problems(f"{TEXT} The mode is rolling, with a ticket, as when researching.", CLUSTER) == []


@pytest.mark.parametrize(
    ("text", "complaint"),
    [
        ("A PASS means name is given. KILL on anything else.", "10 words"),
        (TEXT * 2, "80 to 150"),
        (f"Well. {TEXT}", "A PASS means"),
        (TEXT.replace("KILL on", "Reject"), "KILL on"),
        (f"{TEXT} The count is reasonable.", "reasonable"),
        (TEXT.replace("name", "title").replace("replicas", "copies"), "none of the arguments"),
        (f"{TEXT} It scales checkout.", "checkout"),
        (f"{TEXT} It cites T-300.", "T-300"),
    ],
)
def test_each_fault_is_named(text, complaint):
    (found,) = text_problems(text, CLUSTER)
    assert complaint in found
