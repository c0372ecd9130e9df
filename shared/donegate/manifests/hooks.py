"""Recognises objects that may be absent after a good deployment: hooks, and Jobs with a TTL."""

import re

from donegate.core.objects import Obj, dig

# Argo CD runs Helm's install and upgrade hooks on every sync.
_ON_EVERY_DEPLOYMENT = {"pre-upgrade", "post-upgrade", "presync", "sync", "postsync"}
_ON_INSTALL = {"pre-install", "post-install", "crd-install"}


def hook_events(obj: Obj) -> set[str]:
    """Returns the events that the object is a hook for, in lower case. Argo CD's annotation has priority."""
    annotations = dig(obj, "metadata", "annotations")
    events = dig(annotations, "argocd.argoproj.io/hook") or dig(annotations, "helm.sh/hook", default="")
    return set(re.findall(r"[\w-]+", str(events).lower()))


def is_never_deployed(obj: Obj) -> bool:
    """Whether it is a hook only for tests, deletions, rollbacks or failures."""
    events = hook_events(obj)
    return bool(events) and not events & (_ON_EVERY_DEPLOYMENT | _ON_INSTALL)


def may_be_outdated(obj: Obj) -> bool:
    """Whether it is a hook that an upgrade leaves as the first install made it."""
    events = hook_events(obj)
    return bool(events) and not events & _ON_EVERY_DEPLOYMENT


def may_be_absent(obj: Obj) -> bool:
    expires = obj["kind"] == "Job" and dig(obj, "spec", "ttlSecondsAfterFinished") is not None
    return expires or bool(hook_events(obj))
