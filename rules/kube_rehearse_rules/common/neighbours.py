"""The workloads of a namespace, indexed by their pods' labels and by their selectors."""

from collections import defaultdict
from collections.abc import Iterator
from functools import lru_cache

from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.selectors import selects
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import Json, dig_map
from kube_rehearse.model.workloads import REPLICA_SET, ROLLING_KINDS, pod_labels_of, workloads_in

_ADOPTERS = (*ROLLING_KINDS, REPLICA_SET)
_Label = tuple[str, str]
_NO_LABEL = ("", "")


class Neighbours:
    def __init__(self, state: ClusterState, namespace: str | None) -> None:
        self._carrying: dict[_Label, list[tuple[ObjectId, Json]]] = defaultdict(list)
        self._selecting: dict[_Label, list[tuple[ObjectId, Json]]] = defaultdict(list)
        for key, body in workloads_in(state, namespace).items():
            for label in _labels(pod_labels_of(body)):
                self._carrying[label].append((key, pod_labels_of(body)))
        for key, body in workloads_in(state, namespace, _ADOPTERS).items():
            selector = dig_map(body, "spec", "selector")
            required = _labels(dig_map(selector, "matchLabels"))
            rarest = min(required, key=lambda label: len(self._carrying[label]), default=_NO_LABEL)
            self._selecting[rarest].append((key, selector))

    def labels_that_include(self, labels: Json, workload: ObjectId) -> list[Json]:
        """The pod labels of each other workload that has all of these."""
        fewest = min((self._carrying[label] for label in _labels(labels)), key=len, default=[])
        return [theirs for key, theirs in fewest if key != workload and labels.items() <= theirs.items()]

    def that_select(self, labels: Json, workload: ObjectId) -> Iterator[ObjectId]:
        for label in (*_labels(labels), _NO_LABEL):
            for key, selector in self._selecting[label]:
                if key != workload and selects(selector, labels):
                    yield key


@lru_cache(maxsize=16)
def neighbours_before(rehearsal: Rehearsal, namespace: str | None) -> Neighbours:
    return Neighbours(rehearsal.before, namespace)


def _labels(labels: Json) -> list[_Label]:
    return [(key, str(value)) for key, value in labels.items()]
