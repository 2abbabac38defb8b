"""Finds what is known of a type. An API group's modules are imported when it is first met.

A module in groups/ may hold two tables, keyed by type (`Probe`, or `v1.Probe` for one API version):

KINDS       a Kind for each kind.
DEFAULTERS  a function for the defaults that depend on other fields or on the version.

Constant defaults and gated fields are in the module of the same name in kube_rehearse_schemas.groups.
"""

from collections.abc import Callable, Sequence
from functools import cache
from importlib import import_module
from pathlib import Path
from types import ModuleType
from typing import Any, NamedTuple

from kube_rehearse.model.objects import KubeVersion
from kube_rehearse.model.values import Json
from kube_rehearse.server.builtin import formats, groups
from kube_rehearse.server.builtin.review import Check, UpdateCheck
from kube_rehearse.server.context import Context
from kube_rehearse.server.unknowns import unless_unknown
from kube_rehearse_schemas import groups as tables

Defaulter = Callable[[Json, KubeVersion], None]
"""Runs after the constant defaults. It may change the mapping that it is given, but none inside it."""


Prepare = Callable[[Json, Json | None, Context], Json]
"""Takes the new object, whose status and metadata are settled, and the old one."""


def in_turn(*steps: Prepare) -> Prepare:
    """A step that needs the content of an Unknown is passed over."""

    def prepare(new: Json, old: Json | None, context: Context) -> Json:
        for step in steps:
            new = unless_unknown(context, step, new, old, context) or new
        return new

    return prepare


class Kind(NamedTuple):
    check: Check | None = None
    """Runs on the whole object, at every write."""
    update: Sequence[UpdateCheck] = ()
    name: Check = formats.DNS_SUBDOMAIN
    prepare: Prepare | None = None
    created_with_status: bool = False
    """Whether a create may set the status."""
    plain_finalizers: bool = False
    """Whether a finalizer may lack a domain."""


def lookup(table: str, type_name: str) -> Any:
    """The entry for a type such as `io.k8s.api.core.v1.Probe`, or None."""
    group, version, name = type_name.split(".")[-3:]
    entries = _table(table, group)
    return entries.get(f"{version}.{name}", entries.get(name))


@cache
def _table(table: str, group: str) -> dict[str, Any]:
    modules = (*_modules(groups, group), *_modules(tables, group))
    return {key: entry for module in modules for key, entry in getattr(module, table, {}).items()}


@cache
def _modules(package: ModuleType, group: str) -> list[ModuleType]:
    names = sorted(path.stem for path in Path(package.__path__[0]).iterdir() if path.suffix == ".py")
    return [import_module(f"{package.__name__}.{name}") for name in names if name.partition("_")[0] == group]
