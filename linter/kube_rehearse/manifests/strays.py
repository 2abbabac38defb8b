"""Files in a scanned folder that are not meant for the cluster."""

import re
from pathlib import PurePath
from typing import Any

from kube_rehearse.model.objects import group_of
from kube_rehearse.model.values import dig_text

_BY_GROUP = {
    "kustomize.config.k8s.io": "a kustomization",
    "kind.x-k8s.io": "a kind configuration",
    "k3d.io": "a k3d configuration",
    "eksctl.io": "an eksctl configuration",
    "kubeadm.k8s.io": "a kubeadm configuration",
    "backstage.io": "a Backstage catalog",
    "skaffold": "a Skaffold configuration",
}
_BY_PATH = {
    r"(?:^|/)[Kk]ustomization\.ya?ml$": "a kustomization",
    r"(?:^|/)Chart\.yaml$": "a chart's description",
    r"values[^/]*\.ya?ml$": "a values file",
    r"\.github/workflows/": "a workflow",
}
_PROPERTIES = re.compile(r"""\b(apiVersion|kind|metadata)["']?:""")


def is_meant_as_manifest(value: Any) -> bool:
    """True for a broken manifest too, which must be reported and never skipped."""
    if isinstance(value, list):
        return any(isinstance(item, dict) and "apiVersion" in item and "kind" in item for item in value)
    if not isinstance(value, dict) or tool_of(value):
        return False
    if "kind" in value and "metadata" in value:
        return True
    keys = {key.lower() for key in value}
    return len(keys & {"apiversion", "kind", "metadata"}) > 1 or {"kind", "items"} <= keys


def tool_of(value: Any) -> str | None:
    """What a document is, if it looks like an object and configures some other program."""
    api_version = dig_text(value, "apiVersion")
    if (api_version, dig_text(value, "kind")) == ("v1", "Config"):
        return "a kubeconfig"
    return _BY_GROUP.get(group_of(api_version))


def describe(path: str, first_value: Any) -> str:
    posix = PurePath(path).as_posix()
    by_path = (what for pattern, what in _BY_PATH.items() if re.search(pattern, posix))
    return tool_of(first_value) or next(by_path, "not a manifest")


def names_all_properties(text: str) -> bool:
    """Argo CD's test of whether a file that it cannot decode was meant as a manifest."""
    return len(set(_PROPERTIES.findall(text))) == 3
