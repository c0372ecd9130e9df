"""Charts on disk, Helm itself, and the steps of a goal and of its undo."""

import asyncio
import json
from base64 import b64decode, urlsafe_b64encode
from subprocess import PIPE

import pytest

from donegate.cluster.helm.reader import pack_chart
from donegate_local.programs import program
from tests.support.manifests import live
from tests.support.stack import donegate


def claim(name="data", size="1Gi", **metadata):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": size}}}
    return {
        "apiVersion": "v1",
        "kind": "PersistentVolumeClaim",
        "metadata": {"name": name} | metadata,
        "spec": spec,
    }


def write_chart(folder, templates, values=None, **other_files):
    files = {
        "Chart.yaml": "apiVersion: v2\nname: app\nversion: 1.0.0\n",
        "values.yaml": json.dumps(values or {}),
        "templates/all.yaml": templates,
    }
    for name, text in (files | other_files).items():
        (folder / name).parent.mkdir(parents=True, exist_ok=True)
        (folder / name).write_text(text)
    return folder


async def submitted(folder, **fields):
    """The chart as a client sends it."""
    packed = await pack_chart(lambda: program("helm"), folder)
    return {"release": "app", "name": "app", "archive": urlsafe_b64encode(packed.archive).decode(), **fields}


@pytest.fixture
def helm(sandbox, namespace):
    """Runs Helm as a person would. `client_side` makes a release that Helm 4 applies as Helm 3 does."""

    async def run(*arguments, check=True, client_side=False):
        if client_side and not (await run("version", "--short")).startswith("v3"):
            arguments += ("--server-side=false",)
        where = ("--kubeconfig", sandbox.kubeconfig, "--namespace", namespace)
        process = await asyncio.create_subprocess_exec(
            await program("helm"), *map(str, arguments), *where, stdout=PIPE, stderr=PIPE
        )
        output, errors = await process.communicate()
        assert not check or process.returncode == 0, errors.decode()
        return output.decode()

    return run


async def run_yes(namespace, *arguments):
    done = await donegate("run", *arguments, "-n", namespace, "--yes", "--json")
    assert done.stdout, done.stderr
    return done, json.loads(done.stdout)


async def offer_to_undo(stack, goal_id, **fields):
    await stack.client.undo(goal_id, **fields)
    return await stack.settled(goal_id)


async def confirm(stack, goal):
    assert goal.offer, goal.offers.conclusion or goal.block
    await stack.client.confirm(goal.id, goal.offer.offer)
    return await stack.settled(goal.id)


def secret_value(cluster, namespace, name="db", key="key"):
    return b64decode(live(cluster, namespace, f"secret/{name}")["data"][key]).decode()


def rotate(cluster, namespace, value, name="db", key="key"):
    cluster.kubectl(
        "patch", f"secret/{name}", "-n", namespace, "-p", json.dumps({"stringData": {key: value}})
    )


def image(cluster, namespace, name="web"):
    return live(cluster, namespace, f"deploy/{name}")["spec"]["template"]["spec"]["containers"][0]["image"]
