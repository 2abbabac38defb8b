"""From the flags of `kubectl apply` or `kubectl diff` to those of `check`."""

from typing import Any

from kube_rehearse.cli.deploy_line.kuberc import with_defaults
from kube_rehearse.cli.deploy_line.table import FlagTable, split_at_commas
from kube_rehearse.cli.options import Given
from kube_rehearse.model.errors import CannotRunError


def kubectl_settings(command: str, table: FlagTable, given: Given) -> dict[str, Any]:
    table.refuse(given)
    values = with_defaults(command, given.values)
    files, kustomize = split_at_commas(values.get("files", ())), values.get("kustomize")
    if not files and not kustomize:
        raise CannotRunError(f"kubectl {command} needs -f or -k")
    if kustomize and (files or values.get("recursive")):
        raise CannotRunError("kubectl would refuse these flags: -k cannot be used with -f or -R")
    if values.get("_cascade") in ("orphan", "false") and (values.get("force") or values.get("prune")):
        raise CannotRunError("--cascade=orphan cannot be rehearsed: a deletion always takes the pods with it")
    return values | {"files": files, "applier": "server-side" if values.get("server_side") else "kubectl"}
