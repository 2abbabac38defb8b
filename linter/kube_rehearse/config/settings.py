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
_STATE_CHOICES = ("snapshot", "base", "offline", "context")


def field_of(key: str) -> str:
    """The field that a config key or keyword argument sets."""
    return _FIELD_OF_KEY.get(key, key.replace("-", "_"))


def overridden(target: Target, settings: dict[str, Any]) -> Target:
    """A target with these settings, by field, in place of its own."""
    values = _normalised(settings)
    if values.get("server_side") is False and target.apply.applier == "server-side":
        values.setdefault("applier", "kubectl")
    if values.get("chart") and target.apply.applier == "kubectl":
        values.setdefault("applier", "helm4")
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


def parse_version(text: str) -> KubeVersion:
    found = re.match(r"v?1\.(\d{1,3})(?!\d)", text)
    if not found:
        raise CannotRunError(f"{text!r} is not a Kubernetes version, such as 1.34")
    return 1, int(found[1])


def _normalised(settings: dict[str, Any]) -> dict[str, Any]:
    values = {name: _as_stored(name, value) for name, value in settings.items() if value is not None}
    if values.get("server_side") and values.setdefault("applier", "server-side") != "server-side":
        raise CannotRunError(f"server-side contradicts applier {values['applier']}")
    for name in ("snapshot", "base"):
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
