"""A misspelt Helm value is found, and one that the chart may use is not."""

import io
import tarfile
from base64 import urlsafe_b64encode

import pytest

from donegate.goal.charts import Chart
from donegate_worker.apply.helm.unused_values import unused_values


def packed(name, files):
    archive = io.BytesIO()
    with tarfile.open(fileobj=archive, mode="w:gz") as tar:
        for path, content in files.items():
            data = content if isinstance(content, bytes) else content.encode()
            member = tarfile.TarInfo(f"{name}/{path}")
            member.size = len(data)
            tar.addfile(member, io.BytesIO(data))
    return archive.getvalue()


FILES = {
    "Chart.yaml": "{name: app, dependencies: [{name: redis, alias: cache}]}",
    "values.yaml": "{replicaCount: 1, podLabels: {team: shop}}",
    "templates/all.yaml": "replicas: {{ .Values.replicaCount }} {{ .Values.undocumented }}",
    "charts/redis-1.tgz": packed(
        "redis", {"Chart.yaml": "name: redis", "values.yaml": "auth: {enabled: true}"}
    ),
}


@pytest.mark.parametrize(
    ("given", "unused"),
    [
        (
            {"values": {"a.yaml": "{replicas: 2, replicacount: 2}"}},
            {"replicas": "", "replicacount": "replicaCount"},
        ),
        ({"set": {"set": ["cache.auth.enabeld=false"]}}, {"cache.auth.enabeld": "cache.auth.enabled"}),
        ({"set": {"set": [r"undocumented={a,b=c},podLabels.example\.com/tier=a\,b=c,global.x=1"]}}, {}),
        ({"values": {"a.yaml": "shared: &shared {tier: web}\npodLabels: *shared"}}, {}),
    ],
)
def test_unused_values(given, unused):
    archive = urlsafe_b64encode(packed("app", FILES)).decode()
    assert unused_values(Chart(release="app", name="app", archive=archive, **given)) == unused
