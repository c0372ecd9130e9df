"""`donegate.query.view`, as a plain NATS client asks for it."""

from donegate.criteria.criterion import Criterion
from tests.support.manifests import config_map, files


async def test_a_large_view_comes_in_pages(stack, namespace):
    goal = await stack.propose(files=files(config_map()), namespace=namespace)
    check = {"type": "absent", "kind": "ConfigMap", "name": "old"}
    criteria = [Criterion(id=f"c{n}", text=f"{n} {'x' * 3900}", check=check) for n in range(250)]
    await stack.client.edit(goal.id, 1, criteria=criteria)
    goal = await stack.settled(goal.id)

    pages, offset = [], 0
    while offset is not None:
        pages.append(
            await stack.client.request("donegate.query.view", {"goal_id": goal.id, "offset": offset})
        )
        offset = pages[-1]["next"]
    expected = (await stack.client.view(goal.id)).model_dump(mode="json")
    assert len(pages) == 3
    for name in ("changed_criteria", "timeline"):
        assert [item for page in pages for item in page[name]] == expected[name]
    assert (pages[0]["status"], pages[0]["actions"]) == (expected["status"], expected["actions"])
