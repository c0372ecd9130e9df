import json

import pytest

from donegate.cluster.api import connect
from donegate.cluster.reader import Reader
from donegate.core.objects import Ref
from donegate.criteria.criterion import Criterion
from donegate_grader.evidence import gather


@pytest.fixture
async def reader(sandbox):
    async with await connect(sandbox.grader_kubeconfig) as api:
        yield Reader(api)


@pytest.fixture
def apply(sandbox, namespace):
    def apply(name, kind="ConfigMap", **fields):
        obj = {"apiVersion": "v1", "kind": kind, "metadata": {"name": name, "labels": {"app": "a"}}} | fields
        sandbox.kubectl("apply", "-n", namespace, "-f-", input=json.dumps(obj))
        return Ref(api_version="v1", kind=kind, namespace=namespace, name=name)

    return apply


def criterion(id, *evidence):
    return Criterion(id=id, text="It is good", evidence=evidence)


def labels(case, id):
    return [exhibit.label.split("/")[-1] for exhibit in case.evidence[id]]


async def test_each_criterion_gets_what_it_names_or_else_what_was_written(reader, apply, namespace):
    written = [apply("two", data={"steps": "First this.\nThen that.\n"}), apply("one")]
    written.append(written[0].model_copy(update={"name": "deleted"}))
    criteria = [
        criterion("named", {"kind": "cm", "namespace": namespace, "name": "two"}, {"file": "notes.md"}),
        criterion("selected", {"kind": "ConfigMap", "namespace": namespace, "selector": "app=a"}),
        criterion("unnamed"),
        Criterion(id="checked", text="Up", check={"type": "healthy", "kind": "Pod", "name": "a"}),
    ]
    case = await gather(criteria, reader, {"docs/notes.md": "\ufeffRead\r\nme", "other.md": "no"}, written)
    assert ([one.id for one in case.criteria], case.gaps) == (["named", "selected", "unnamed"], {})
    live, file = case.evidence["named"]
    assert "First this.\n" in live.text and file.text == "Read\nme"
    assert labels(case, "selected") == ["one", "two"]
    assert [one.text == "(does not exist)" for one in case.evidence["unnamed"]] == [False, False, True]
    assert [version.ref for version in case.versions["named"]] == written[:1]


async def test_evidence_changes_with_the_content_alone(sandbox, reader, apply, namespace):
    async def read(ref):
        return (await gather([criterion("x")], reader, {}, [ref])).evidence

    before = await read(apply("one", data={"a": "1"}))
    sandbox.kubectl("delete", "configmap", "one", "-n", namespace)
    assert await read(apply("one", data={"a": "1"})) == before
    assert await read(apply("one", data={"a": "2"})) != before


@pytest.mark.parametrize(
    ("evidence", "result", "said"),
    [
        ({"kind": "ConfigMap", "name": "absent"}, "fail", "missing: ConfigMap absent"),
        ({"kind": "ConfigMap", "selector": "app=absent"}, "fail", "app=absent"),
        ({"kind": "NotInstalled", "name": "a"}, "fail", "missing"),
        ({"kind": "ConfigMap", "selector": "a b c"}, "unknown", "cannot read"),
        ({"file": "absent.md"}, "unknown", "was not submitted"),
        ({"file": "notes.md"}, "unknown", "a/notes.md, b/notes.md"),
    ],
)
async def test_missing_evidence_is_never_left_to_the_jury(reader, evidence, result, said):
    files = {"a/notes.md": "a", "b/notes.md": "b"}
    case = await gather([criterion("x", {"file": "a/notes.md"}, evidence)], reader, files, [])
    assert case.gaps["x"].outcome == result
    assert said in case.gaps["x"].reason


async def test_written_objects_that_are_all_gone_are_no_evidence(reader):
    gone = Ref(api_version="v1", kind="ConfigMap", namespace="default", name="absent")
    assert (await gather([criterion("x")], reader, {}, [gone])).evidence == {"x": ()}


async def test_secrets_are_masked_in_objects_and_files(sandbox, apply):
    secret = apply("login", "Secret", stringData={"password": "from-the-cluster-4711"})
    file = "apiVersion: v1\nkind: Secret\nmetadata: {name: a}\nstringData: {password: from-a-file-4711}\n"
    async with await connect(sandbox.kubeconfig) as api:
        criteria = [criterion("live"), criterion("file", {"file": "s.yaml"})]
        case = await gather(criteria, Reader(api), {"s.yaml": file}, [secret])
    assert all("password: <masked>" in exhibit.text.replace("'", "") for [exhibit] in case.evidence.values())
    assert "4711" not in "".join(exhibit.text for [exhibit] in case.evidence.values())
