from decimal import Decimal

import pytest

from donegate.errors import BadInput
from donegate.k8s.quantity import quantity
from donegate.k8s.selectors import format_selector, parse_selector, selects

LABELS = {"app": "web", "example.com/tier": "front", "blank": ""}


@pytest.mark.parametrize(
    ("text", "selected"),
    [
        ("", True),
        ("app=web", True),
        (" app == web , example.com/tier in (back, front)", True),
        ("app=web,app=db", False),
        ("app!=web", False),
        ("other!=web", True),
        ("other notin (a)", True),
        ("blank=", True),
        ("other=", False),
        ("blank,!other", True),
        ("!app", False),
    ],
)
def test_selectors_mean_what_they_do_to_kubectl(text, selected):
    selector = parse_selector(text)
    assert selects(selector, LABELS) is selected
    assert selects(parse_selector(format_selector(selector)), LABELS) is selected


@pytest.mark.parametrize(
    "text", ["app: web", "app=web,", "app in a", "app in (a", "=web", "app=a b", "a=(b)"]
)
def test_what_is_no_selector_is_refused(text):
    with pytest.raises(BadInput, match="not a label selector"):
        parse_selector(text)


@pytest.mark.parametrize(
    ("text", "amount"),
    [("500m", "0.5"), ("1.5Gi", "1610612736"), ("1e3", "1000"), ("1E", "1e18"), (".5k", "500"), (0.1, "0.1")],
)
def test_quantities(text, amount):
    assert quantity(text) == Decimal(amount)


@pytest.mark.parametrize("text", ["", "1GB", "1K", "1e99999", "Mi", True, None])
def test_what_is_no_quantity(text):
    assert quantity(text) is None
