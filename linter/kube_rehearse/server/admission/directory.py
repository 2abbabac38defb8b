"""The webhooks in force, filed by what they can match, so that a write is matched against few of them."""

from collections import defaultdict
from collections.abc import Iterable, Iterator

from kube_rehearse.model.objects import ObjectId, Resource
from kube_rehearse.model.selectors import label_pairs, mentions, one_of_these_labels
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import Json, dig_map, dig_maps
from kube_rehearse.server.admission.webhooks import (
    ANY,
    MUTATING,
    VALIDATING,
    Webhook,
    call_order,
    named_in,
    webhooks_of,
)

_SELECTORS = ("namespaceSelector", "objectSelector")

LabelClass = tuple[tuple[str, str | None], ...]
"""Labels, as far as any selector can tell them apart."""


class Directory:
    def __init__(self, state: ClusterState) -> None:
        self._state = state
        self._filed: dict[ObjectId, tuple[Json, list[Webhook]]] = {}
        self._shelves: dict[tuple[str, object], set[Webhook]] = defaultdict(set)
        self._mentioned: dict[str, set[str]] = {}
        self._installed: dict[ObjectId, set[str]] = {}
        self._unsettled: set[ObjectId] = set()
        self.revision = 0
        """Goes up whenever a webhook comes, goes or changes."""

    def refile(self, configuration: ObjectId) -> bool:
        """Catches up with the state. Whether the configuration's webhooks have changed."""
        body = self._state.get(configuration)
        filed, old = self._filed.pop(configuration, ({}, []))
        if body is not None and body.get("webhooks") == filed.get("webhooks"):
            self._filed[configuration] = body, old
            return False
        for webhook in old:
            for shelf in _shelves_of(webhook):
                self._shelves[shelf].discard(webhook)
        if body is not None:
            new = webhooks_of(configuration, body)
            self._filed[configuration] = body, new
            for webhook in new:
                self._add(webhook)
        self._unsettled.add(configuration)
        self.revision += 1
        return True

    def settle(self) -> bool:
        """All that the state holds has taken effect. Whether that is news."""
        bodies = self._state.of_kind(MUTATING) | self._state.of_kind(VALIDATING)
        outdated = {key for key, (body, _) in self._filed.items() if bodies.get(key) is not body}
        for configuration in outdated | (bodies.keys() - self._filed.keys()):
            self.refile(configuration)
        changed, self._unsettled = self._unsettled, set()
        for configuration in changed:
            _, webhooks = self._filed.get(configuration, ({}, []))
            self._installed[configuration] = {webhook.name for webhook in webhooks}
        return bool(changed)

    def is_installed(self, webhook: Webhook) -> bool:
        return webhook.name in self._installed.get(webhook.configuration, ())

    def class_of(self, labels: Json) -> LabelClass:
        mentioned = self._mentioned
        return tuple(
            (key, None if isinstance(value, str) and value not in mentioned[key] else repr(value))
            for key, value in labels.items()
            if key in mentioned
        )

    def for_resource(self, resource: Resource) -> Iterable[Webhook]:
        """All whose rules may match, in no order."""
        return self._fewest(_rule_marks(resource))

    def for_write(self, resource: Resource, namespace_labels: Json | None, *labels: Json) -> list[Webhook]:
        """All that may match, in the order in which they are called."""
        marks = _rule_marks(resource)
        marks["objectSelector"] = [pair for one in labels for pair in label_pairs(one)]
        if namespace_labels is not None:
            marks["namespaceSelector"] = label_pairs(namespace_labels)
        return sorted(set(self._fewest(marks)), key=call_order)

    def _fewest(self, marks: dict[str, Iterable[object]]) -> Iterator[Webhook]:
        """A webhook must match in every field, so the shelves of any one field hold all that can."""
        choices = (
            [self._shelves.get((field, mark), ()) for mark in (ANY, *wanted)]
            for field, wanted in marks.items()
        )
        shelves = min(choices, key=lambda shelves: sum(map(len, shelves)))
        return (webhook for shelf in shelves for webhook in shelf)

    def _add(self, webhook: Webhook) -> None:
        for shelf in _shelves_of(webhook):
            self._shelves[shelf].add(webhook)
        for field in _SELECTORS:
            for key, values in mentions(dig_map(webhook.spec, field)):
                self._mentioned.setdefault(key, set()).update(values)


def _rule_marks(resource: Resource) -> dict[str, Iterable[object]]:
    return {"apiGroups": [resource.group], "resources": [resource.plural]}


def _shelves_of(webhook: Webhook) -> Iterator[tuple[str, object]]:
    for field in ("apiGroups", "resources"):
        yield from ((field, name) for name in named_in(dig_maps(webhook.spec, "rules"), field))
    for field in _SELECTORS:
        yield from ((field, label) for label in one_of_these_labels(dig_map(webhook.spec, field)) or (ANY,))
