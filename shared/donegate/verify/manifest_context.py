"""Builds the context in which `donegate verify` checks manifests."""

import secrets
from collections.abc import Iterable

from donegate.checks.context import GoalContext
from donegate.core.masking.digests import with_digests
from donegate.k8s.clean import with_encoded_data
from donegate.manifests.place import Placed


def context_for(placed: Iterable[Placed]) -> GoalContext:
    """Secret values are compared by digest. The key never leaves this process."""
    key, digests = secrets.token_hex(16), {}
    for item in placed:
        obj = with_encoded_data(item.obj)
        if (digested := with_digests(obj, key)) != obj:
            digests[item.ref.key] = digested
    return GoalContext(digests=digests, digest_key=key)
