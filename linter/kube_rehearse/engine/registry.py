"""Finds appliers, report formats and rules by their modules, so that each is one new file."""

from collections.abc import Callable
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import TYPE_CHECKING

import kube_rehearse_rules
from kube_rehearse import appliers, reports
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.report import Report
from kube_rehearse.model.rules import Rule

if TYPE_CHECKING:
    from kube_rehearse.appliers.common.replay import Applier

Renderer = Callable[[Report], str]


def applier_names() -> list[str]:
    return _names_in(appliers)


def format_names() -> list[str]:
    return _names_in(reports)


def applier_named(name: str) -> "Applier":
    applier: Applier = _module_named(appliers, name, "applier").APPLIER
    return applier


def renderer_named(name: str) -> Renderer:
    renderer: Renderer = _module_named(reports, name, "output format").render
    return renderer


def builtin_rules() -> dict[str, Rule]:
    files = (
        file for file in _folder_of(kube_rehearse_rules).glob("*/[!_]*.py") if file.parent.name != "common"
    )
    modules = (
        import_module(f"{kube_rehearse_rules.__name__}.{file.parent.name}.{file.stem}") for file in files
    )
    rules = [rule for module in modules for rule in rules_in(module)]
    return {rule.id: rule for rule in sorted(rules, key=lambda rule: rule.id)}


def rules_in(module: ModuleType) -> list[Rule]:
    return [value for value in vars(module).values() if isinstance(value, Rule)]


def _folder_of(package: ModuleType) -> Path:
    return Path(package.__path__[0])


def _names_in(package: ModuleType) -> list[str]:
    return sorted(file.stem.replace("_", "-") for file in _folder_of(package).glob("[!_]*.py"))


def _module_named(package: ModuleType, name: str, what: str) -> ModuleType:
    names = _names_in(package)
    if name not in names:
        raise CannotRunError(f"there is no {what} {name!r}; choose from {', '.join(names)}")
    return import_module(f"{package.__name__}.{name.replace('-', '_')}")
