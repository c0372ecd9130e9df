from tests.changes.support import helm
from tests.cli.conftest import attached, cast, on_the_sandbox, write

__all__ = ["attached", "cast", "helm", "on_the_sandbox", "write"]
