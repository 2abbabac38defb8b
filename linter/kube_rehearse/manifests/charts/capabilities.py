"""What `.Capabilities.APIVersions` holds on the target."""

import re
from collections.abc import Iterable

from kube_rehearse.model.objects import CRD, KubeVersion
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import Json, dig_maps, dig_text
from kube_rehearse_schemas.kinds import BUILTIN_KINDS

BUILTIN_API_VERSIONS = frozenset(api_version for api_version, _ in BUILTIN_KINDS)
_IS_NAME = re.compile(r"[\w./-]+").fullmatch


def apis_of(state: ClusterState, version: KubeVersion) -> frozenset[str]:
    served = state.served or [
        key
        for key, kind in BUILTIN_KINDS.items()
        if kind.on_by_default
        and kind.introduced <= version
        and not (kind.removed and kind.removed <= version)
    ]
    return _as_capabilities(served) | apis_defined_by(state.of_kind(CRD).values())


def apis_defined_by(crds: Iterable[Json]) -> frozenset[str]:
    return _as_capabilities(
        (
            f"{dig_text(crd, 'spec', 'group')}/{dig_text(version, 'name')}",
            dig_text(crd, "spec", "names", "kind"),
        )
        for crd in crds
        for version in dig_maps(crd, "spec", "versions")
        if version.get("served")
    )


def custom_apis(apis: Iterable[str]) -> frozenset[str]:
    """Those that only a CRD or an extension server can provide."""
    named = (api for api in apis if _IS_NAME(api))
    return frozenset(api for api in named if BUILTIN_API_VERSIONS.isdisjoint((api, api.rpartition("/")[0])))


def _as_capabilities(kinds: Iterable[tuple[str, str]]) -> frozenset[str]:
    names = (name for api_version, kind in kinds for name in (api_version, f"{api_version}/{kind}"))
    return frozenset(filter(_IS_NAME, names))
