import pytest

from donegate.verify.cel_process import CEL
from tests.verify.support import k8s_object, run_check, state

SETTINGS = k8s_object(
    "ConfigMap", "c", data={"mode": "on", "size": "1.5Gi", "cut": "yes\0 but no"}, empty=[], numbers=[1, 2]
)
SECRET = k8s_object("Secret", "c", data={"token": "aHVudGVyMjIy", "spare": "b3RoZXJvbmU="})


async def result(expression, obj=SETTINGS):
    check = {"type": "expr", "kind": obj["kind"], "name": "c", "expect": expression}
    return (await run_check(check, obj)).outcome


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("self.data.mode == 'on'", "pass"),
        ("self.data.mode == 'off'", "fail"),
        ("quantity(self.data.size) > quantity('1Gi') && quantity('2000m') == 2", "pass"),
        ("quantity(self.data.mode) > 0", "fail"),
        ("self.?spec.?paused.orValue(false) == false", "pass"),
        ("self.numbers.all(n, n > 0 && self.numbers.all(m, m < 3)) && '.all(' != 'x'", "pass"),
        ("self.numbers.all(n, n > 1)", "fail"),
        # An error is a truthy string, all() of nothing is true, and strings are cut at NUL.
        ("self.data.missing == 'x'", "fail"),
        ("self.data.mode", "unknown"),
        ("self.empty.all(x, x == 1)", "fail"),
        ("self.numbers.filter(n, n > 5).all(n, n == 0)", "fail"),
        ("size(self.empty) == 0 || self.empty.all(x, x == 1)", "pass"),
        ("self.data.cut == 'yes'", "unknown"),
        ("self.data.mode == before.data.mode", "unknown"),
        ("self.data.mode != 'before'", "pass"),
    ],
)
async def test_only_true_passes(expression, expected):
    assert await result(expression) == expected


@pytest.mark.parametrize(
    ("expression", "expected"),
    [
        ("has(self.data.token) && size(self.data) == 2", "pass"),
        ("self.data.token != 'admin'", "unknown"),
        ("self.data.token == '<masked>'", "unknown"),
        ("self.data.token == self.data.spare", "unknown"),
        ("self.data.token != self.data.spare", "unknown"),
        ("!self.data.token.matches('^adm')", "unknown"),
        ("size(self.data.token) >= 8", "unknown"),
    ],
)
async def test_a_masked_value_decides_nothing(expression, expected):
    assert await result(expression, SECRET) == expected


@pytest.mark.parametrize(
    "expression",
    [
        "size(['abcdefgh']" + ".map(a, a + a + a + a)" * 20 + "[0]) > 0",
        "['abcdefgh']" + ".map(a, a + a + a + a)" * 10 + ".exists(a, 'abcdefghijklmnopqrstuvwxyz'.split('')"
        ".exists(x, 'abcdefghijklmnopqrstuvwxyz'.split('').exists(y, a.replace('a', x + y) == '')))",
    ],
    ids=["memory", "time"],
)
@pytest.mark.integration
async def test_a_costly_expression_is_stopped_and_the_next_one_runs(expression):
    assert await result(expression) == "unknown"
    assert await result("self.data.mode == 'on'") == "pass"


async def test_a_failure_shows_the_values():
    check = {"type": "expr", "kind": "cm", "name": "c", "expect": "self.data.mode.startsWith('off')"}
    assert (await run_check(check, SETTINGS)).findings[0].found == 'self.data.mode is "on"'


def test_problems_are_found_before_any_object_is_seen():
    assert CEL.compile_error("self.a == 1", "self") == ""
    assert "undeclared reference to 'slef" in CEL.compile_error("slef.a == 1", "self")
    assert "not true or false" in CEL.compile_error("1 + 1", "self")


@pytest.mark.parametrize(
    ("expect", "expected"),
    [
        ("self.status.phase == 'Bound'", "waiting"),
        ("self.?status.?phase.orValue('') == 'Bound'", "waiting"),
        ("self['status'].phase == 'Bound'", "waiting"),
        ("[self].exists(o, o.status.phase == 'Bound')", "waiting"),
        ("self.metadata.name == 'status-page'", "fail"),
        ("self.metadata.name == 'self.status'", "fail"),
        ("has(self.spec.status)", "fail"),
    ],
)
async def test_only_an_expression_that_can_read_the_status_is_waited_for(expect, expected):
    claim = k8s_object("PersistentVolumeClaim", "data", spec={}, status={"phase": "Pending"})
    outcome = await run_check({"type": "expr", "kind": "pvc", "name": "data", "expect": expect}, claim)
    assert state(outcome) == expected
