"""Converts the API server's error responses to exceptions."""

import re

from donegate.core.masking.text import mask_text
from donegate.errors import BadInput, DonegateError, Unavailable

_DENIAL = re.compile(
    r'cannot (?P<verb>\w+) resource "(?P<resource>[^"]+)" in API group "(?P<group>[^"]*)"'
    r'(?: in the namespace "(?P<namespace>[^"]+)")?'
)


class ApiError(DonegateError):
    code = "api_error"
    status = 400

    def __init__(self, message: str, status: int | None = None) -> None:
        super().__init__(message)
        self.status = status or self.status


class Forbidden(ApiError):
    code, status = "forbidden", 403


class NotFound(ApiError):
    code, status = "not_found", 404


class Conflict(ApiError):
    code, status = "conflict", 409


class Invalid(ApiError):
    code, status = "invalid", 422


class UnknownKind(BadInput):
    code = "unknown_kind"


def error_for(status: int, message: str) -> DonegateError:
    message = mask_text(message)
    if status == 401:
        return Unavailable(f"The cluster did not accept the credentials: {message}")
    if status == 403:
        return Forbidden(message + _missing_rule(message))
    # Server-side apply reports a misspelt field or a wrong type as a server error.
    if status in (400, 413, 415, 422) or message.startswith("failed to create typed patch object"):
        return Invalid(message, min(status, 422))
    if status == 429 or status >= 500:
        return Unavailable(f"The cluster answered {status}: {message}")
    return {404: NotFound, 409: Conflict}.get(status, ApiError)(message, status)


def _missing_rule(message: str) -> str:
    denial = _DENIAL.search(message)
    if not denial:
        return ""
    role = f"a Role in {denial['namespace']}" if denial["namespace"] else "a ClusterRole"
    rule = (
        f'apiGroups: ["{denial["group"]}"], resources: ["{denial["resource"]}"], verbs: ["{denial["verb"]}"]'
    )
    return f". Missing from {role}: {{{rule}}}"
