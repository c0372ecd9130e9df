"""Over random files and charts, outside edits, runs and undos, the cluster changes just as was approved."""

import json
import os
import re
from base64 import b64encode
from dataclasses import dataclass
from random import Random

import pytest

from donegate.core.objects import dig
from donegate_worker.apply.diff import object_diff
from tests.changes.support import confirm, offer_to_undo, submitted, write_chart
from tests.support.manifests import config_map, files, secret, service, text, workload

SEEDS = range(int(os.environ.get("DONEGATE_TEST_SEEDS", 2)))
ROUNDS = 5
MONITOR = {"apiVersion": "monitoring.coreos.com/v1", "kind": "PrometheusRule", "metadata": {"name": "rules"}}
ALLOCATED = re.compile(r"^-  (clusterIP|- 10\.)")
KINDS = "configmaps,secrets,deployments,services,prometheusrules"


def some(random, names, word="value"):
    return {name: f"{name}-{word}-{random.randrange(3)}" for name in names if random.random() < 0.7}


def random_app(random):
    env = [{"name": name.upper(), "value": value} for name, value in some(random, "abc").items()]
    random.shuffle(env)
    web = workload(replicas=random.randint(1, 2), image=f"nginx:1.2{random.randrange(3)}", env=env)
    web["metadata"]["labels"] = some(random, ["team", "tier"])
    if random.random() < 0.4:
        web["spec"]["template"]["spec"]["volumes"] = [{"name": "scratch", "emptyDir": {}}]
    exposed = service()
    if random.random() < 0.5:
        exposed["spec"]["ports"].append({"name": "other", "port": 81, "targetPort": "http"})
    group = {"name": "up", "rules": [{"alert": "Down", "expr": f"up < {random.randint(1, 2)}"}]}
    rules = MONITOR | {"spec": {"groups": [group]}}
    optional = [config_map(**some(random, "abc")), secret(**some(random, "abc", "hidden")), exposed, rules]
    return [web, *(obj for obj in optional if random.random() < 0.8)]


@dataclass(frozen=True)
class OutsideEdit:
    kind: str
    name: str
    path: tuple
    value: object

    def holds_in(self, objects):
        found = objects.get((self.kind, self.name))
        for step in self.path:
            items = {item["name"]: item for item in found} if isinstance(found, list) else found
            found = dig(items, step)
        return found == self.value

    def patch(self):
        patch = self.value
        for step in reversed(self.path):
            # In these objects, only lists have entries with such names.
            patch = [{"name": step} | patch] if step in ("web", "A", "THEIRS") else {step: patch}
        return patch


def random_edit(random):
    value, container = f"theirs-{random.randrange(10**6)}", ("spec", "template", "spec", "containers", "web")
    return random.choice(
        [
            OutsideEdit("ConfigMap", "settings", ("data", random.choice(["a", "theirs"])), value),
            OutsideEdit(
                "Secret", "db", ("data", random.choice(["a", "theirs"])), b64encode(value.encode()).decode()
            ),
            OutsideEdit("Deployment", "web", ("spec", "replicas"), 3),
            OutsideEdit(
                "Deployment", "web", ("metadata", "labels", random.choice(["team", "theirs"])), value
            ),
            OutsideEdit("Deployment", "web", (*container, "image"), f"nginx:1.29.{random.randrange(99)}"),
            OutsideEdit(
                "Deployment", "web", (*container, "env", random.choice(["A", "THEIRS"]), "value"), value
            ),
            OutsideEdit("PrometheusRule", "rules", ("metadata", "labels", "theirs"), value),
            OutsideEdit("Service", "web", ("metadata", "annotations", "theirs"), value),
        ]
    )


class Observed:
    """The namespace as kubectl sees it, and the outside edits that should still be in it."""

    def __init__(self, cluster, namespace, random):
        self.cluster, self.namespace, self.random = cluster, namespace, random
        self.objects, self.edits = {}, []

    def read(self):
        found = json.loads(self.cluster.kubectl("get", KINDS, "-n", self.namespace, "-ojson"))["items"]
        for obj in found:
            # The server picks these at the write.
            for allocated in ("clusterIP", "clusterIPs"):
                obj.get("spec", {}).pop(allocated, None)
        named = {(obj["kind"], obj["metadata"]["name"]): obj for obj in found}
        self.objects = {
            key: obj for key, obj in named.items() if not key[1].startswith(("sh.helm.", "kube-"))
        }

    def edit(self, chance):
        while self.random.random() < chance:
            edit = random_edit(self.random)
            if (edit.kind, edit.name) in self.objects:
                style = "merge" if edit.kind == "PrometheusRule" else "strategic"
                target = (f"{edit.kind}/{edit.name}", "-n", self.namespace)
                self.cluster.kubectl("patch", *target, f"--type={style}", "-p", json.dumps(edit.patch()))
                self.read()
                self.edits = [one for one in (*self.edits, edit) if one.holds_in(self.objects)]

    def require_changed_as(self, approved, *, in_part):
        """`in_part` is for work that stopped halfway, because its diff no longer held."""
        before = self.objects
        self.read()
        shown = {
            (change.ref.kind, change.ref.name): change for change in approved if change.ref.kind != "Release"
        }
        for key in before.keys() | self.objects.keys() | shown.keys():
            made = edited_lines(object_diff(before.get(key), self.objects.get(key)))
            if made or not in_part:
                assert made == edited_lines(shown[key].diff if key in shown else ""), key
        for edit in self.edits:
            if not edit.holds_in(self.objects):
                change = shown[edit.kind, edit.name]
                assert change.needs.override or change.needs.delete, edit
        self.edits = [edit for edit in self.edits if edit.holds_in(self.objects)]


def edited_lines(diff):
    return sorted(line for line in diff.splitlines() if line[0] in "+-" and not ALLOCATED.search(line))


@pytest.mark.parametrize("seed", SEEDS)
@pytest.mark.parametrize("source", ["files", "chart", "client-side chart"])
async def test_the_cluster_changes_as_the_approved_diff_shows(
    stack, helm, sandbox, namespace, tmp_path, source, seed
):
    random = Random(f"{source} {seed}")
    cluster = Observed(sandbox, namespace, random)
    if source == "client-side chart":
        await helm(
            "install", "app", write_chart(tmp_path / "app", text(*random_app(random))), client_side=True
        )
        cluster.read()
    for _ in range(ROUNDS):
        cluster.edit(0.6)
        app = random_app(random)
        given = (
            {"files": files(*app)}
            if source == "files"
            else {"chart": await submitted(write_chart(tmp_path / "app", text(*app)))}
        )
        goal = await stack.propose(namespace=namespace, keep=0, timeout=0.1, **given)
        cluster.edit(0.3)
        while goal.status == "proposed":
            shown = goal.proposal.changes
            goal = await stack.approve(goal)
            cluster.require_changed_as(shown, in_part=goal.status == "proposed")
        assert goal.work.attempts == 1, goal.blocker
        if goal.work.batches and random.random() < 0.5:
            cluster.edit(0.4)
            goal = await offer_to_undo(stack, goal.id)
            if offer := goal.offer:
                cluster.edit(0.3)
                kept = list(cluster.edits)
                goal = await confirm(stack, goal)
                cluster.require_changed_as(offer.changes, in_part=not goal.offers.conclusion.succeeded)
                assert cluster.edits == kept
