"""Warnings, waivers and --strict, as `run`, `show` and `verify` print them."""

import json

import pytest

from tests.support.manifests import config_map
from tests.support.stack import donegate

pytestmark = pytest.mark.usefixtures("attached")
IDLE_BUDGET = {
    "apiVersion": "policy/v1",
    "kind": "PodDisruptionBudget",
    "metadata": {"name": "idle"},
    "spec": {"maxUnavailable": 1, "selector": {"matchLabels": {"app": "none"}}},
}


async def test_a_warning_passes_fails_if_strict_and_can_be_waived(stack, write, namespace, tmp_path):
    given = ("-f", write(IDLE_BUDGET), "-n", namespace)
    done = await donegate("run", *given, "--yes", "--json")
    assert (done.returncode, "✔ Complete, with 1 warning:" in done.stderr) == (0, True), done.stderr
    [rule] = [one["rule"] for row in json.loads(done.stdout)["criteria"] for one in row["warnings"]]
    strict = await donegate("run", *given, "--yes", "--strict")
    assert (strict.returncode, "! Strict: warnings fail" in strict.stderr) == (1, True)
    assert (await donegate("verify", *given, "--strict")).returncode == 1

    (tmp_path / "waivers.yaml").write_text(f"waivers: [{{rule: {rule}, name: idle, reason: For later}}]")
    waived = await donegate("run", *given, "--yes", "--strict", "--rubric", "waivers.yaml")
    assert waived.returncode == 0
    assert f"! Waives {rule} for anything named idle: For later" in waived.stderr
    verified = await donegate("verify", "waivers.yaml", *given, "--strict", "--junit", "report.xml")
    assert (verified.returncode, "passed, with 1 waived finding" in verified.stdout) == (0, True)
    for text in (waived.stderr, verified.stdout, (tmp_path / "report.xml").read_text()):
        assert "Reason: For later" in text


async def test_a_waiver_with_a_mistake_is_bad_input(stack, write, namespace):
    path = write(config_map(metadata={"annotations": {"donegate.io/waive": "valid/syntax"}}, a="1"))
    for command in ("run", "verify"):
        done = await donegate(command, "-f", path, "-n", namespace)
        assert (done.returncode, "app.yaml:1" in done.stderr, "give a reason" in done.stderr) == (
            2,
            True,
            True,
        )
