"""When an object's content was written, told without a secret value. A new status does not count."""

from datetime import datetime

from donegate.core.objects import Obj, dig

_SECTIONS = ("data", "binaryData", "stringData")


def edition(obj: Obj) -> str:
    """Changes with a spec, or with any write by a manager of the data. Empty where neither shows."""
    if generation := dig(obj, "metadata", "generation"):
        return str(generation)
    if not (writes := data_writes(obj)):
        return ""
    # Removing a key need not move the time.
    return f"{max(writes):%FT%T}/{len(writes)}/{sum(len(obj.get(section) or ()) for section in _SECTIONS)}"


def data_writes(obj: Obj, key: str | None = None) -> list[datetime]:
    """When each manager of the data, or of one key of it, last changed the fields that it owns."""
    return [
        datetime.fromisoformat(entry["time"])
        for entry in dig(obj, "metadata", "managedFields", default=())
        if entry.get("time") and _owns_data(entry, key)
    ]


def _owns_data(entry: Obj, key: str | None) -> bool:
    owned = (dig(entry, "fieldsV1", f"f:{section}") for section in _SECTIONS)
    return any(fields and (key is None or f"f:{key}" in fields) for fields in owned)
