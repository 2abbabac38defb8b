"""The webhooks in force, indexed by what they can match, so that a write is matched against few of them."""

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


class WebhookIndex:
    def __init__(self, state: ClusterState) -> None:
        self._state = state
        self._indexed: dict[ObjectId, tuple[Json, list[Webhook]]] = {}
        self._by_key: dict[tuple[str, object], set[Webhook]] = defaultdict(set)
        self._mentioned: dict[str, set[str]] = {}
        self._installed: dict[ObjectId, set[str]] = {}
        self._unsettled: set[ObjectId] = set()
        self.revision = 0
        """Goes up whenever a webhook comes, goes or changes."""

    def update(self, configuration: ObjectId) -> bool:
        """Catches up with the state. Whether the configuration's webhooks have changed."""
        body = self._state.get(configuration)
        indexed, old = self._indexed.pop(configuration, ({}, []))
        if body is not None and body.get("webhooks") == indexed.get("webhooks"):
            self._indexed[configuration] = body, old
            return False
        for webhook in old:
            for key in _keys_of(webhook):
                self._by_key[key].discard(webhook)
        if body is not None:
            new = webhooks_of(configuration, body)
            self._indexed[configuration] = body, new
            for webhook in new:
                self._add(webhook)
        self._unsettled.add(configuration)
        self.revision += 1
        return True

    def settle(self) -> bool:
        """All that the state holds has taken effect. Whether that is news."""
        bodies = self._state.of_kind(MUTATING) | self._state.of_kind(VALIDATING)
        outdated = {key for key, (body, _) in self._indexed.items() if bodies.get(key) is not body}
        for configuration in outdated | (bodies.keys() - self._indexed.keys()):
            self.update(configuration)
        changed, self._unsettled = self._unsettled, set()
        for configuration in changed:
            _, webhooks = self._indexed.get(configuration, ({}, []))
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
        return self._fewest(_rule_keys(resource))

    def for_write(self, resource: Resource, namespace_labels: Json | None, *labels: Json) -> list[Webhook]:
        """All that may match, in the order in which they are called."""
        keys = _rule_keys(resource)
        keys["objectSelector"] = [pair for one in labels for pair in label_pairs(one)]
        if namespace_labels is not None:
            keys["namespaceSelector"] = label_pairs(namespace_labels)
        return sorted(set(self._fewest(keys)), key=call_order)

    def _fewest(self, keys: dict[str, Iterable[object]]) -> Iterator[Webhook]:
        """A webhook must match in every field, so the candidates of any one field hold all that can."""
        choices = (
            [self._by_key.get((field, key), ()) for key in (ANY, *wanted)] for field, wanted in keys.items()
        )
        candidates = min(choices, key=lambda candidates: sum(map(len, candidates)))
        return (webhook for some in candidates for webhook in some)

    def _add(self, webhook: Webhook) -> None:
        for key in _keys_of(webhook):
            self._by_key[key].add(webhook)
        for field in _SELECTORS:
            for label, values in mentions(dig_map(webhook.spec, field)):
                self._mentioned.setdefault(label, set()).update(values)


def _rule_keys(resource: Resource) -> dict[str, Iterable[object]]:
    return {"apiGroups": [resource.group], "resources": [resource.plural]}


def _keys_of(webhook: Webhook) -> Iterator[tuple[str, object]]:
    for field in ("apiGroups", "resources"):
        yield from ((field, name) for name in named_in(dig_maps(webhook.spec, "rules"), field))
    for field in _SELECTORS:
        yield from ((field, label) for label in one_of_these_labels(dig_map(webhook.spec, field)) or (ANY,))
