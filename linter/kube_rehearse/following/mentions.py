"""Which applications may hold something, told from their text so that the others need not be rendered."""

import json
import re
from collections.abc import Iterable
from functools import lru_cache
from pathlib import Path

from kube_rehearse.following.graph import Node
from kube_rehearse.following.trees import Clue
from kube_rehearse.manifests.charts.files import read_chart, within_own_chart
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.remote.store import ChartReference, Store

_NAME, _LABEL = re.compile(r"[\w.:-]*\w"), re.compile(r"[\w-]+")
_HASH = re.compile(r"-[a-z0-9]{10}$")
_FEW_NAMES = 64


def mentioning(nodes: Iterable[Node], clue: Clue, *, in_charts: bool = True) -> list[Node]:
    """What comes from another repository has no text here, and so may hold anything."""
    answers: dict[Path | ChartReference, bool] = {}

    def is_in_chart(chart: Path | ChartReference, store: Store) -> bool:
        if chart not in answers:
            answers[chart] = any(map(clue, _texts_of(chart, store)))
        return answers[chart]

    return [
        node
        for node in nodes
        if (one := node.application).reads_other_repositories
        or one.surroundings.tree.files_with(clue).meets(one.paths)
        or any(clue(json.dumps(values)) for values in one.values if values)
        or (in_charts and any(is_in_chart(chart, one.surroundings.store) for chart in one.charts))
    ]


@lru_cache(maxsize=8)
def names_any(names: frozenset[str]) -> Clue:
    """As a whole word. A generated name counts without its hash, and a Service's also within a host name."""
    wanted = names | {_HASH.sub("", name) for name in names}

    def names_one(text: str) -> bool:
        # Looking for a few names is far quicker than listing every word.
        if len(wanted) <= _FEW_NAMES and not any(map(text.__contains__, wanted)):
            return False
        return not (wanted.isdisjoint(_NAME.findall(text)) and wanted.isdisjoint(_LABEL.findall(text)))

    return names_one


def _texts_of(chart: Path | ChartReference, store: Store) -> list[str]:
    """None of a chart that is not at hand, as it could not be rendered either."""

    def read() -> list[str]:
        try:
            files = read_chart(chart if isinstance(chart, Path) else store.chart(chart).archive)
        except CannotRunError:
            return []
        rendered = (
            data for name, data in files.items() if {"templates", "crds"} & {*within_own_chart(name)[:-1]}
        )
        return [data.decode(errors="replace") for data in rendered]

    return store.once((_texts_of, chart), read)
