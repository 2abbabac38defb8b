"""`.rehearse.yaml`. No key names a program or a kubeconfig, or allows downloads: any copy is safe to use."""

import os
import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from graphlib import CycleError, TopologicalSorter
from pathlib import Path
from typing import Any

from kube_rehearse.config.document import CheckedDocument, did_you_mean
from kube_rehearse.config.settings import field_of, overridden
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Location, Severity
from kube_rehearse.model.policy import Ignore
from kube_rehearse.model.targets import Target
from kube_rehearse.model.values import Json, without

CONFIG_NAME = ".rehearse.yaml"
_PATH_KEYS = (
    "files",
    "kustomize",
    "chart",
    "values",
    "crds",
    "application",
    "snapshot",
    "root",
    "chart-archives",
)


@dataclass(frozen=True, slots=True)
class Config:
    """Its paths start from the working directory."""

    file: str | None = None
    targets: dict[str, Target] = field(default_factory=dict)
    """Each comes after those that it names in `after`."""
    fail_on: Severity | None = None
    baseline: str | None = None
    severities: dict[str, Severity | None] = field(default_factory=dict)
    severity_locations: dict[str, Location] = field(default_factory=dict)
    ignores: tuple[Ignore, ...] = ()
    clusters: dict[str, Target] = field(default_factory=dict)
    """Each has `input.roots`, and the settings that all of its applications share."""
    only_new: bool = False
    notes: tuple[str, ...] = ()
    """What the user should hear of the file, though it opens."""


def find_config() -> str | None:
    """In the working directory or above it, as far as the top of the repository."""
    for folder in (Path.cwd(), *Path.cwd().parents):
        if (folder / CONFIG_NAME).is_file():
            return os.path.relpath(folder / CONFIG_NAME)
        if (folder / ".git").exists():
            break
    return None


def read_config(file: str | None) -> Config:
    if file is None:
        return Config()
    document = CheckedDocument(file, "config.schema.json")
    value = document.value
    rules = value.get("rules", {})
    return Config(
        file,
        _targets(document),
        Severity(value["fail-on"]) if "fail-on" in value else None,
        _from_here(document, value["baseline"]) if "baseline" in value else None,
        {rule: None if level in ("off", False) else Severity(level) for rule, level in rules.items()},
        {rule: document.locate(("rules", rule)) for rule in rules},
        tuple(_ignore(document, index, entry) for index, entry in enumerate(value.get("ignore", ()))),
        _clusters(document),
        value.get("only-new", False),
        tuple(_notes(document)),
    )


def _clusters(document: CheckedDocument) -> dict[str, Target]:
    keys = document.schema["$defs"]["cluster"]["properties"]
    shared = {key: value for key, value in document.value.get("defaults", {}).items() if key in keys}
    defaults = _target(document, ("defaults",), Target(), shared)
    clusters = {}
    for name, entry in document.value.get("clusters", {}).items():
        if name in document.value.get("targets", {}):
            raise document.fault(("clusters", name), "is also the name of a target")
        clusters[name] = _target(document, ("clusters", name), defaults._replace(name=name), entry)
    return clusters


def _targets(document: CheckedDocument) -> dict[str, Target]:
    entries = document.value.get("targets", {})
    defaults = _target(document, ("defaults",), Target(), document.value.get("defaults", {}))
    targets = {}
    for name, entry in entries.items():
        after = tuple(
            other for other in entry.get("after", defaults.after) if other != name or "after" in entry
        )
        targets[name] = _target(
            document, ("targets", name), defaults._replace(name=name), {**entry, "after": after}
        )
        if not targets[name].input.is_given:
            raise document.fault(("targets", name), "must have files, kustomize or chart")
        for other in after:
            if other not in entries:
                advice = did_you_mean(other, entries)
                raise document.fault(
                    ("targets", name, "after"), f"names {other!r}, which is no target{advice}"
                )
    try:
        order = TopologicalSorter({name: target.after for name, target in targets.items()}).static_order()
        return {name: targets[name] for name in order}
    except CycleError as error:
        cycle = error.args[1]
        raise document.fault(("targets", cycle[0], "after"), f"is circular: {' -> '.join(cycle)}") from None


def _idle_keys(document: CheckedDocument, entry: Json) -> dict[str, str]:
    """Keys that have no effect beside the others, each with the reason. Format 1 allows them."""
    settings = document.value.get("defaults", {}) | entry
    if entry.get("chart") or (settings.get("chart") and not entry.get("kustomize")):
        idle, why = ("files", "kustomize"), "the chart is what is applied"
    elif (entry.get("files") or entry.get("kustomize")) and not settings.get("application"):
        idle, why = ("values", "set"), "there is no chart"
    else:
        return {}
    return {key: why for key in idle if entry.get(key)}


def _notes(document: CheckedDocument) -> Iterator[str]:
    for name, entry in document.value.get("targets", {}).items():
        for key, why in _idle_keys(document, entry).items():
            yield str(document.fault(("targets", name, key), f"has no effect, as {why}"))


def _target(document: CheckedDocument, path: tuple[str, ...], start: Target, entry: Json) -> Target:
    stated = without(entry, "after", *_idle_keys(document, entry))
    settings = {field_of(key): _setting(document, key, value) for key, value in stated.items()}
    try:
        return overridden(start, settings)._replace(after=tuple(entry.get("after", ())))
    except CannotRunError as error:
        raise document.fault(path, f"is wrong: {error}") from None


def _setting(document: CheckedDocument, key: str, value: Any) -> Any:
    if key == "chart" and _is_remote_chart(document, value):
        return value
    if key == "set-file":
        return [re.sub(r"(?<==)[^,]+", lambda file: _from_here(document, file[0]), pairs) for pairs in value]
    if key in _PATH_KEYS:
        return (
            [_from_here(document, item) for item in value]
            if isinstance(value, list)
            else _from_here(document, value)
        )
    if key == "base" and Path(path := _from_here(document, value)).exists():
        # `./main` says that a folder is meant, and not the branch.
        return f"./{path}" if value.startswith("./") and not path.startswith((".", "/")) else path
    return value


def _is_remote_chart(document: CheckedDocument, chart: str) -> bool:
    """As for Helm, `NAME` and `REPO/NAME` are paths if they exist."""
    is_name = re.fullmatch(r"(\w[\w.-]*/)?\w[\w-]*", chart)
    return "://" in chart or bool(is_name and not Path(_from_here(document, chart)).exists())


def _from_here(document: CheckedDocument, path: str) -> str:
    joined = os.path.normpath(Path(document.file).parent / path.replace("\0", ""))
    return f"./{joined}" if joined.startswith("-") else joined


def _ignore(document: CheckedDocument, index: int, entry: Json) -> Ignore:
    if not entry.keys() & {"rule", "object", "path"}:
        raise document.fault(("ignore", index), "must have rule, object or path")
    targets = document.value.get("targets", {})
    # The names of followed applications are known only once the repository has been read.
    follows = "clusters" in document.value or not targets
    if "target" in entry and entry["target"] not in targets and not follows:
        raise document.fault(
            ("ignore", index, "target"), "is no target" + did_you_mean(entry["target"], targets)
        )
    rules = entry.get("rule", ())
    return Ignore(
        (rules,) if isinstance(rules, str) else tuple(rules),
        entry["reason"],
        document.locate(("ignore", index, next(iter(entry)))),
        entry.get("object"),
        _from_here(document, entry["path"]) if "path" in entry else None,
        target=entry.get("target"),
    )
