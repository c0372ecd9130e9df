import shutil
import subprocess

import pytest

from donegate.checks.context import GoalContext
from donegate_local.processes import free_port
from tests.verify.support import criteria, state, verifier_of

CONFIG = "{global: {evaluation_interval: 200ms}, rule_files: [rules]}"
# Recorded, because a scrape that is late counts as down.
RULES = """
groups:
  - name: targets
    rules:
      - {record: up, expr: vector(1), labels: {job: itself}}
      - {record: up, expr: vector(0), labels: {job: down}}
"""


@pytest.fixture
def prometheus(tmp_path):
    if not shutil.which("prometheus"):
        pytest.skip("needs prometheus on PATH")
    address = f"127.0.0.1:{free_port()}"
    (tmp_path / "config").write_text(CONFIG)
    (tmp_path / "rules").write_text(RULES)
    flags = ["--config.file=config", "--storage.tsdb.path=data", f"--web.listen-address={address}"]
    with subprocess.Popen(["prometheus", *flags], cwd=tmp_path, stderr=subprocess.PIPE, text=True) as server:
        try:
            next(line for line in server.stderr if "ready to receive" in line)
            yield f"http://{address}"
        finally:
            server.kill()


async def test_queries_on_a_real_prometheus(sandbox, prometheus):
    expected = [
        ({"query": 'up{job="itself"}'}, "pass"),
        ({"query": "up"}, "waiting"),
        ({"query": '(up{job="down"} == 0)'}, "pass"),
        ({"query": 'up{job="down"} == bool 1'}, "waiting"),
        ({"query": 'up{job="typo"}'}, "waiting"),
        ({"query": "up", "expect": "value == 1 || labels.job == 'down'"}, "pass"),
        ({"query": "count(up)", "expect": "value > 2"}, "waiting"),
        ({"query": "0/0", "expect": "value != 1"}, "waiting"),
        ({"query": "up > 1", "empty": True}, "pass"),
        ({"query": "up", "empty": True}, "waiting"),
        ({"query": "up{", "empty": True}, "unknown"),
        ({"query": "up", "service": "none"}, "unknown"),
    ]
    async with verifier_of(sandbox.kubeconfig, prometheus_url=prometheus) as verifier:
        await verifier.settle(criteria({"type": "promql", "query": "count(up) == 2"}), GoalContext(), 60)
        outcomes = await verifier.once(criteria(*({"type": "promql", **check} for check, _ in expected)))
    assert [
        (check, state(outcome)) for (check, _), outcome in zip(expected, outcomes, strict=True)
    ] == expected
