"""Fields that many kinds share."""

from datetime import UTC, datetime

from donegate.core.objects import Obj, dig

LONG_AGO = datetime(1970, 1, 1, tzinfo=UTC)


def moment(text: str | None) -> datetime:
    return datetime.fromisoformat(text) if text else LONG_AGO


def created(obj: Obj) -> datetime:
    return moment(obj["metadata"].get("creationTimestamp"))


def labels(obj: Obj) -> dict[str, str]:
    return obj["metadata"].get("labels") or {}


def group(obj: Obj) -> str:
    return str(obj["apiVersion"].rpartition("/")[0])


def is_terminating(obj: Obj) -> bool:
    return bool(obj["metadata"].get("deletionTimestamp"))


def condition(obj: Obj, name: str) -> Obj:
    """Empty where there is none."""
    return next((c for c in dig(obj, "status", "conditions", default=()) if c.get("type") == name), {})


def is_true(obj: Obj, name: str) -> bool:
    return condition(obj, name).get("status") == "True"


def explained(state: Obj) -> str:
    """A condition's, an event's or a container state's reason and message."""
    return ": ".join(str(part).strip() for part in (state.get("reason"), state.get("message")) if part)


def controller(obj: Obj) -> Obj:
    """The owner reference of what manages this object. Empty where nothing does."""
    return next((o for o in obj["metadata"].get("ownerReferences") or () if o.get("controller")), {})


def is_controlled_by(obj: Obj, owner: Obj) -> bool:
    found = controller(obj)
    same_name = (found.get("kind"), found.get("name")) == (owner["kind"], owner["metadata"]["name"])
    return same_name and found.get("uid") == owner["metadata"].get("uid", found.get("uid"))


def is_current_run(job: Obj, cron_job: Obj) -> bool:
    """A run of an earlier template says nothing about this one."""
    return is_controlled_by(job, cron_job) and pod_spec(job) == pod_spec(cron_job)


def pod_spec(obj: Obj) -> Obj:
    """A pod's own spec, or its template's. Empty for other kinds."""
    if obj["kind"] == "Pod":
        return obj.get("spec") or {}
    spec = dig(obj, "spec", "jobTemplate", "spec") or obj.get("spec")
    return dig(spec, "template", "spec") or {}
