"""Reads the manifest that `kubectl apply` or Argo CD last sent, which they keep in an annotation."""

import json

from donegate.core.masking.objects import LAST_APPLIED
from donegate.core.objects import Obj, dig


def last_applied(obj: Obj) -> Obj | None:
    try:
        sent = json.loads(dig(obj, "metadata", "annotations", LAST_APPLIED, default=""))
    except ValueError, TypeError:
        return None
    return sent if isinstance(sent, dict) else None


def wrote_last_applied(entry: Obj) -> bool:
    """Returns whether this entry of managedFields belongs to the tool that wrote the annotation."""
    return dig(entry, "fieldsV1", "f:metadata", "f:annotations", f"f:{LAST_APPLIED}") is not None
