"""How a model call can fail, beyond being out of reach."""

from donegate.errors import BadInput, DonegateError, Unavailable
from donegate.goal.usage import Usage


class Outage(Unavailable):
    """A rate limit, a timeout or a provider's own fault."""

    def __init__(self, message: str, retry_after: float = 0) -> None:
        super().__init__(message)
        self.retry_after = retry_after


class ModelRejected(BadInput):
    """A bad key, an unknown model or a request that the provider will never take."""

    code = "model_rejected"


class ContextFull(ModelRejected):
    code = "context_full"


class InvalidReply(DonegateError):
    """The model was corrected, and still did not answer as asked. Its calls were paid for."""

    code = "invalid_reply"

    def __init__(self, message: str, usages: tuple[Usage, ...]) -> None:
        super().__init__(message)
        self.usages = usages
