"""Settings by name, as flags, the config file and the Python API all give them."""

import os
import re
from typing import Any

from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import KubeVersion
from kube_rehearse.model.targets import ApplyOptions, InputOptions, StateOptions, Target

_FIELDS = {*InputOptions._fields, *ApplyOptions._fields, *StateOptions._fields}
_LIST_FIELDS = {
    name
    for part in (InputOptions, ApplyOptions)
    for name, empty in part._field_defaults.items()
    if empty == ()
}
_FIELD_OF_KEY = {
    "set": "set_values",
    "all": "prune_all",
    "root": "roots",
    "version": "chart_version",
    "repo": "chart_repo",
    "rollback-on-failure": "atomic",
}
_VALIDATION = {"true": "strict", "strict": "strict", "warn": "warn", "false": "ignore", "ignore": "ignore"}
_CHART_FIELDS = (
    *("values", "set_values", "set_string", "set_json", "set_file", "set_literal", "post_renderer"),
    *("reuse_values", "reset_then_reuse_values", "chart_version", "chart_repo"),
)
_HELM_FIELDS = (
    *("take_ownership", "create_namespace", "wait", "wait_for_jobs", "atomic", "cleanup_on_fail"),
    *("history_max", "skip_crds", "no_hooks"),
)
_KUBECTL_FIELDS = (
    "field_manager",
    "validate",
    "selector",
    "prune",
    "prune_all",
    "prune_allowlist",
    "applyset",
)
_STATE_CHOICES = ("snapshot", "base", "offline", "context")


def field_of(key: str) -> str:
    """The field that a config key or keyword argument sets."""
    return _FIELD_OF_KEY.get(key, key.replace("-", "_"))


def overridden(target: Target, settings: dict[str, Any]) -> Target:
    """A target with these settings, by field, in place of its own."""
    values = _normalised(settings)
    _settle_input(target.input, values)
    _settle_applier(target, values)
    if unknown := values.keys() - _FIELDS - {"context", "server_side"}:
        raise CannotRunError(f"there is no setting {min(unknown)!r}")
    chosen = [name for name in _STATE_CHOICES if values.get(name)]
    if len(chosen) > 1:
        raise CannotRunError(f"{chosen[0]} and {chosen[1]} each choose the cluster state; give only one")
    state = target.state._replace(snapshot=None, base=None, offline=False) if chosen else target.state
    if "connection" in values or "context" in values:
        context = values.get("context") or dict(state.connection).get("context")
        others = tuple(pair for pair in values.get("connection", ()) if pair[0] != "context")
        values["connection"] = (*others, ("context", context)) if context else others
    if values.get("atomic"):
        values["wait"] = True
    if user := dict(values.get("connection", ())).get("as"):
        groups = tuple(group for flag, group in values["connection"] if flag == "as-group")
        if values.setdefault("deployer", user) == user:
            values["deployer_groups"] = groups
    inputs, apply, state = (_with(part, values) for part in (target.input, target.apply, state))
    return target._replace(input=inputs, apply=apply, state=state)


def is_idle(field: str, apply: ApplyOptions) -> bool:
    """Whether a setting of Helm's is given to kubectl, or one of kubectl's to Helm."""
    profile = apply.profile
    return (profile.is_kubectl and field in _HELM_FIELDS) or (
        profile.keeps_release and field in _KUBECTL_FIELDS
    )


def _settle_input(old: InputOptions, values: dict[str, Any]) -> None:
    """No input may be given and then go unread."""
    sources = [name for name in ("chart", "kustomize", "files") if values.get(name)]
    if sources[:2] == ["chart", "kustomize"]:
        raise CannotRunError("chart and kustomize are two applies; give only one")
    if sources and values.get("roots"):
        raise CannotRunError(f"root follows a repository, and {sources[0]} names one apply; give only one")
    if values.get("kustomize"):
        values["chart"] = None
    elif values.get("chart") or old.chart:
        if "files" in sources:  # As for Helm, -f names values.
            values["values"] = (*values.get("values", ()), *values.pop("files"))
        return
    unread = [name for name in _CHART_FIELDS if values.get(name)]
    if sources and unread and not (values.get("application") or old.application):
        key = next((key for key, name in _FIELD_OF_KEY.items() if name == unread[0]), unread[0])
        raise CannotRunError(f"{key.replace('_', '-')} is for a chart, and no chart is given")


def _settle_applier(target: Target, values: dict[str, Any]) -> None:
    """server-side names an applier for kubectl, and is a flag of Helm 4's."""
    server_side, applier = values.get("server_side"), target.apply.applier
    if values.get("chart") and applier == "kubectl" and not server_side:
        applier = "helm4"
    applier = values.get("applier", applier)
    if applier == "helm4" and server_side is not None:
        values["helm_server_side"] = server_side
    elif server_side and values.get("applier", "server-side") != "server-side":
        raise CannotRunError(f"server-side contradicts applier {applier}")
    elif server_side:
        applier = "server-side"
    elif server_side is False and applier == "server-side" and "applier" not in values:
        applier = "kubectl"
    values["applier"] = applier


def parse_version(text: str) -> KubeVersion:
    found = re.match(r"v?1\.(\d{1,3})(?!\d)", text)
    if not found:
        raise CannotRunError(f"{text!r} is not a Kubernetes version, such as 1.34")
    return 1, int(found[1])


def _normalised(settings: dict[str, Any]) -> dict[str, Any]:
    values = {name: _as_stored(name, value) for name, value in settings.items() if value is not None}
    for name in ("snapshot", "base", "chart", "kustomize", "application"):
        if values.get(name) == "":  # as from a shell variable that is not set
            raise CannotRunError(f"{name} is given, but is empty")
    if "kube_version" in values:
        values["kube_version"] = parse_version(str(values["kube_version"]))
    if "validate" in values:
        if values["validate"] not in _VALIDATION:
            raise CannotRunError(f"validate must be one of {', '.join(_VALIDATION)}")
        values["validate"] = _VALIDATION[values["validate"]]
    return values


def _as_stored(name: str, value: Any) -> Any:
    """A caller in Python may give a Path for text, and one item for a list."""
    if name in _LIST_FIELDS:
        return tuple(map(os.fspath, [value] if isinstance(value, str | os.PathLike) else value))
    return os.fspath(value) if isinstance(value, os.PathLike) else value


def _with(part: Any, values: dict[str, Any]) -> Any:
    return part._replace(**{name: values[name] for name in part._fields if name in values})
