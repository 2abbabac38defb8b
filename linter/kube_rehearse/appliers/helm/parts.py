"""Rendered output, divided and ordered as Helm does it."""

import re
from collections.abc import Iterable
from typing import NamedTuple

from kube_rehearse.model.helm import HOOK, is_in_crds_folder
from kube_rehearse.model.objects import annotations_of
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.values import dig_text
from kube_rehearse_schemas.helm import INSTALL_ORDER

_WEIGHT = re.compile(r"[+-]?[0-9]{1,18}")


class Parts(NamedTuple):
    crds: list[Manifest]
    """From the `crds/` folders of the chart and its subcharts."""
    templates: list[Manifest]
    hooks: list[Manifest]

    @property
    def chart_name(self) -> str:
        """As Helm's `# Source:` comments give it; empty if there are none."""
        sources = (manifest.origin.template for manifest in (*self.templates, *self.hooks))
        return next(filter(None, sources), "").partition("/")[0]


def divide(manifests: Iterable[Manifest], major: int) -> Parts:
    parts = Parts([], [], [])
    for manifest in manifests:
        if is_in_crds_folder(manifest.origin.template):
            parts.crds.append(manifest)
        else:
            (parts.hooks if HOOK in annotations_of(manifest.body) else parts.templates).append(manifest)
    ranks = {kind: rank for rank, kind in enumerate(INSTALL_ORDER[major])}

    def by_kind(manifest: Manifest) -> tuple[int, str]:
        return ranks.get(manifest.body["kind"], len(ranks)), manifest.body["kind"]

    parts.templates.sort(key=by_kind)
    parts.hooks.sort(key=lambda hook: (_weight(hook), dig_text(hook.body, "metadata", "name"), by_kind(hook)))
    return parts


def _weight(hook: Manifest) -> int:
    text = str(annotations_of(hook.body).get("helm.sh/hook-weight"))
    return int(text) if _WEIGHT.fullmatch(text) else 0
