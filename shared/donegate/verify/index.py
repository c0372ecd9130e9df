"""An index of the objects of one kind, by name and by label."""

from collections.abc import Iterable, Iterator

from donegate.core.objects import Obj
from donegate.k8s.fields import labels
from donegate.k8s.selectors import selects

Key = tuple[str, str]
Label = tuple[str, str]


def key_of(obj: Obj) -> Key:
    return obj["metadata"].get("namespace", ""), obj["metadata"]["name"]


class ObjectIndex:
    def __init__(self) -> None:
        self._objects: dict[Key, Obj] = {}
        self._labelled: dict[Label, set[Key]] = {}
        self._in_order: list[Obj] | None = None

    def __iter__(self) -> Iterator[Key]:
        return iter(self._objects)

    def get(self, key: Key) -> Obj | None:
        return self._objects.get(key)

    def put(self, obj: Obj) -> None:
        key = key_of(obj)
        self.remove(key)
        self._objects[key] = obj
        for label in labels(obj).items():
            self._labelled.setdefault(label, set()).add(key)

    def remove(self, key: Key) -> None:
        self._in_order = None
        if obj := self._objects.pop(key, None):
            for label in labels(obj).items():
                self._labelled[label].discard(key)
                if not self._labelled[label]:
                    del self._labelled[label]

    def rarest_label(self, selector: Obj | None) -> Label | None:
        """Returns the selector's required label that the fewest objects have."""
        required: Iterable[Label] = ((selector or {}).get("matchLabels") or {}).items()
        return min(required, key=lambda label: len(self._labelled.get(label, ())), default=None)

    def find(self, selector: Obj | None) -> list[Obj]:
        if label := self.rarest_label(selector):
            candidates = self._sorted(self._labelled.get(label, ()))
        else:
            candidates = self._in_order = self._in_order or self._sorted(self)
        return [obj for obj in candidates if selects(selector, labels(obj))] if selector else list(candidates)

    def _sorted(self, keys: Iterable[Key]) -> list[Obj]:
        return [self._objects[key] for key in sorted(keys)]
