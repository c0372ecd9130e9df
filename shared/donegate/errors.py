"""The errors that are reported to people and clients. Any other exception is a bug."""


class DonegateError(Exception):
    """An expected error, with a message for people and a code for programs."""

    code = "error"

    def __init__(self, message: str, *, code: str | None = None) -> None:
        super().__init__(message)
        self.message = message
        self.code = code or self.code


class BadInput(DonegateError):
    """The input is invalid. Retrying without changing it cannot help."""

    code = "bad_input"


class Refused(DonegateError):
    """The request is well formed, but the rules or the goal's state do not allow it."""

    code = "refused"


class Unavailable(DonegateError):
    """The bus, the cluster or a model cannot be reached. A retry may help."""

    code = "unavailable"
