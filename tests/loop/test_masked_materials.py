"""A goal stores no credential file, and its agent can work beside a masked value."""

from donegate.bus import stored
from donegate.bus.blobs import Blobs
from donegate.goal.work_order import Submission
from tests.support.manifests import config_map, files, live, text
from tests.support.model_server import call
from tests.support.scripts import criterion, stage


async def test_a_workspace_from_the_client_is_stored_without_credential_files(stack, nats, namespace):
    workspace = {".env": "A=LEAK1", "secrets/db.txt": "LEAK2", "deploy/values.yaml": "replicaCount: 4\n"}
    # Too large for one message, so it arrives as an upload.
    workspace["notes.txt"] = "a note\n" * 50_000
    goal = await stack.propose(files=files(config_map()), workspace=workspace, namespace=namespace)
    admin = await nats.bus("admin")
    submission = await Blobs(admin, "PRIVATE").load(goal.id, goal.opened.materials, Submission)
    assert list(submission.materials.workspace) == ["deploy/values.yaml", "notes.txt"]
    uploads = b"".join([one.data async for one in stored.scan(admin, "UPLOADS", "donegate.uploads.>")])
    assert b"replicaCount" in uploads and b"LEAK" not in uploads


async def test_the_planner_drops_credential_files_that_any_program_sends(stack, nats, namespace):
    command = {"by": "ann", "request_id": "raw", "namespace": namespace, "files": files(config_map())}
    command["workspace"] = {".env": "A=LEAK1", "README.md": "Hello"}
    reply = await stack.client.request("donegate.command.submit", command)
    goal = await stack.settled(reply["goal_id"])
    private = Blobs(await nats.bus("admin"), "PRIVATE")
    submission = await private.load(goal.id, goal.opened.materials, Submission)
    assert list(submission.materials.workspace) == ["README.md"]


async def test_an_agent_patches_other_keys_and_cannot_write_a_mask_back(agents, cast, sandbox, namespace):
    data = {"MODE": "a", "conf": "password: k3x9q7w2m5\nport: 80\n"}
    sandbox.kubectl("apply", "-n", namespace, "-f-", input=text(config_map(**data)))
    settings = {"kind": "ConfigMap", "name": "settings"}
    cast.worker(
        call("patch", **settings, patch={"data": {"conf": "password: <masked>\nport: 81\n"}}),
        call("patch", **settings, patch={"data": {"MODE": "b"}}),
        stage(),
    )
    mode = criterion("mode", "matches", "ConfigMap", "settings", fields={"data": {"MODE": "b"}})
    goal = await agents.run(criteria=[mode], namespace=namespace)
    assert goal.status == "complete"
    assert "<masked>" in cast.heard_by("worker")[1]
    assert live(sandbox, namespace, "configmap/settings")["data"] == data | {"MODE": "b"}
