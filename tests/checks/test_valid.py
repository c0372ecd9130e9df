import json

import pytest

from donegate.checks.types.valid import has_content, valid
from tests.checks.fake_cluster import FakeCluster, obj


def rule(**fields):
    fields = {"alert": "A", "expr": "up == 0"} | fields
    return obj("PrometheusRule") | {"spec": {"groups": [{"name": "g", "rules": [fields]}]}}


def config(key, text, **labels):
    return obj("ConfigMap", labels=labels) | {"data": {key: text}}


def dashboard(content):
    return config("d.json", json.dumps(content), grafana_dashboard="1")


def panel(expr, **fields):
    variables = [{"name": name} for name in ("job", "by", "agg", "op", "window", "n", "filter")]
    variables.append({"name": "ds", "type": "datasource", "query": "loki"})
    row = {"type": "row", "panels": [{"type": "stat", "targets": [{"expr": expr}], **fields}]}
    return dashboard({"title": "T", "panels": [row], "templating": {"list": variables}})


def summary(text):
    return rule(annotations={"summary": text})


INVALID = [
    (rule(expr="rate(x[5m] > 3"), "valid PromQL"),
    (rule(expr="rate(x) > 3"), "expected type matrix"),
    (rule(expr="rat(x[5m])"), "unknown function"),
    (rule(expr="x[5m]"), "range vector"),
    (rule(expr="(" * 20000), "limit of"),
    (rule(expr=""), "a PromQL query"),
    (rule(record="a:b"), "either alert or record"),
    (rule(**{"for": "5 minutes"}), "a duration"),
    (rule(lables={}), "did you mean labels?"),
    (rule(alert=None, record="a:b", **{"for": "5m"}), "takes no for"),
    (summary("{{ $label.pod }}"), "undefined variable $label"),
    (summary("{{ $labels.pod } is down"), "never closed"),
    (summary("{{ $value | humanizePercent }}"), "did you mean humanizePercentage?"),
    (summary("{{ if $value }}x"), "no {{ end }}"),
    (rule() | {"spec": {"groups": rule()["spec"]["groups"] * 2}}, "g twice"),
    (config("r.yml", "groups:\n- name: g\n  rules:\n  - alert: A\n    expr: up =="), "valid PromQL"),
    (config("app.json", '{"a": 1,}'), "line 1 column 8"),
    (config("app.yaml", "a: 1\n b: 2"), "line 2"),
    (config("d", '{"title": "T", "panels": [{"type": "text"}]}', grafana_dashboard="1"), "ends in .json"),
    (panel("up", datasource={"uid": "${DS_PROMETHEUS}"}), "variable DS_PROMETHEUS"),
    (dashboard([]), "JSON object"),
    (dashboard({"title": "T", "panels": []}), "at least one panel"),
    (dashboard({"panels": [{"type": "text"}]}), "a title"),
    (dashboard({"dashboard": {"title": "T"}}), "wrapper"),
    (panel("sum(rate(x[$__rate_interval])"), "panels[0].panels[0].targets[0].expr"),
    (panel('$agg(rate(x{job="$job"}))'), "valid PromQL"),
    (panel('up{job="$jbo"}'), "did you mean job?"),
]
VALID = [
    rule(expr=1),
    rule(expr="holt_winters(x[5m], 0.5, 0.5) # why", **{"for": "1h30m"}),
    rule(expr='up{path=~"/a/{id}|b{2}", "a.b"="c"}'),
    summary('{{- range $i, $s := query "up}}" }}{{ $s.Value | humanize }}{{ else }}{{ end }}{{/* $x */}}'),
    summary(
        "{{ with printf \"up{job='%s'}\" $labels.job | query }}{{ . | first | value }}{{ end -}} costs $5"
    ),
    config("c.json", '{\n  // comments\n  "a": 1}'),
    config("c.json", '{"port": ${PORT}}'),
    panel('sum by ($by) (rate(x{job=~"${job:regex}"}[$__rate_interval])) / $__range_s'),
    panel("$agg(x offset $window) $op $n"),
    panel("topk($n, max_over_time(x{$filter}[${__range_s}s:[[window]]]))"),
    config("c.yaml", "version: @project.version@"),
    config("c.yaml", "? [a, b]\n: .inf"),
    panel("x @ ${__to:date:seconds}"),
    panel('label_replace(x{a=~"b$"}, "a", "$1-${name}", "b", "(?P<name>.*)")'),
    panel('{job="x"} |= "error"'),
    panel("not promql", datasource={"type": "loki"}),
    panel("not promql", datasource="$ds"),
]


@pytest.mark.parametrize(("subject", "words"), INVALID, ids=[words for _, words in INVALID])
def test_invalid_content_is_reported(subject, words):
    result = valid(subject, FakeCluster())
    assert result.state == "broken"
    assert words in result.reason


@pytest.mark.parametrize("subject", VALID)
def test_what_works_is_not_rejected(subject):
    result = valid(subject, FakeCluster())
    assert result.state == "ok", result.reason


@pytest.mark.parametrize("query", ["(" * 999 + "x" + ")" * 999, "x" + "+x" * 999, "-" * 999 + "x"], ids=len)
def test_the_parser_survives_the_deepest_query_that_is_let_in(query):
    assert valid(rule(expr=query), FakeCluster()).state == "ok"


def test_nothing_to_validate_is_not_a_pass():
    plain = config("nginx.conf", "server {}")
    assert not has_content(plain)
    assert valid(plain, FakeCluster()).state == "unknown"
