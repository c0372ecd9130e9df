"""Log lines are grouped by their form, and get a level in each common format."""

from datetime import UTC, datetime, timedelta

import pytest

from donegate.checks.log_templates import Level, Request, templates_of

START = datetime(2030, 1, 1, tzinfo=UTC)


def at(seconds):
    return START + timedelta(seconds=seconds)


@pytest.mark.parametrize(
    ("line", "level"),
    [
        ('{"ts": 1.5, "level": "error", "msg": "sync"}', Level.ERROR),
        ('{"level":50,"msg":"sync"}', Level.ERROR),
        ('{"severity":"INFO","message":"0 failed, ERROR budget intact"}', Level.INFO),
        ('ts=1 level=warn msg="cannot reach cache"', Level.WARNING),
        ('ts=1 level=warn msg="option x is deprecated"', Level.INFO),
        ("E0109 13:00:01.000000 1 reflector.go:1] watch ended", Level.ERROR),
        ("I0109 13:00:01.000000 1 main.go:1] error handler installed", Level.INFO),
        ("2030/01/01 00:00:01 [error] 7#7: *1 connect() failed", Level.ERROR),
        ("[Tue Jan 01 00:00:01 2030] [proxy:error] [pid 7] AH00957", Level.ERROR),
        ("2030-01-01 00:00:01 UTC [77] FATAL:  no pg_hba.conf entry", Level.ERROR),
        ("2030-01-01 00:00:01 UTC [77] LOG:  could not receive data from client", Level.INFO),
        ("2030-01-01 00:00:01,001 INFO [main] 0 requests failed", Level.INFO),
        ("Could not connect to Redis at cache:6379: Connection refused", Level.ERROR),
        ("KeyError: 'DB_URL'", Level.ERROR),
        ("batch done, errors=0 failed=0", Level.INFO),
        ('10.0.0.1 - - [01/Jan/2030:00:00:01 +0000] "GET /error HTTP/1.1" 200 5', Level.INFO),
        ('10.0.0.1 - - [01/Jan/2030:00:00:01 +0000] "GET /cart HTTP/1.1" 502 5', Level.ERROR),
    ],
)
def test_level(line, level):
    [template] = templates_of(START, [(START, line)])
    assert template.level is level


@pytest.mark.parametrize(
    "line",
    [
        '"POST /api/v1/orders/17?x=1 HTTP/1.1" 503 12',
        "INFO POST /api/v1/orders/17 -> 503",
        '{"method": "POST", "path": "/api/v1/orders/17", "status": 503}',
        "method=POST uri=/api/v1/orders/17 status_code=503",
    ],
)
def test_access_log_line(line):
    assert templates_of(START, [(START, line)])[0].request == Request("POST", "/api/v1/orders/#", 503)


def test_lines_that_differ_in_ids_and_times_share_a_template():
    lines = [
        "Mon Jan 07 10:00:01 ERROR order 17 (3f2a-9c) from 10.0.0.1:5123 failed",
        "Traceback (most recent call last):",
        '  File "main.py", line 3',
        "Tue Feb 08 11:00:02 ERROR order 4211 (b7e1-00) from 10.0.12.9:80 failed",
    ]
    [template] = templates_of(START, [(at(n), line) for n, line in enumerate(lines)])
    assert (template.count, template.example) == (2, lines[-1])


@pytest.mark.parametrize(
    ("times", "now", "recurs"),
    [
        ([0], 1, False),
        (range(20), 22, True),
        (range(20), 30, True),
        (range(20), 35, False),
        ([0, 30], 80, True),
        ([0, 30], 125, False),
    ],
)
def test_error_still_recurs_until_it_falls_silent(times, now, recurs):
    [template] = templates_of(at(now), [(at(time), "ERROR no database") for time in times])
    assert template.still_recurs is recurs
