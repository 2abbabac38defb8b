"""Other people's rules: installed ones, and those at a path that the command line gives."""

import os
import sys
from collections.abc import Callable, Iterator, Sequence
from functools import partial
from pathlib import Path
from types import ModuleType

from kube_rehearse.engine.registry import builtin_rules, rules_in
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.rules import Rule

ENTRY_POINT_GROUP = "kubectl_rehearse.rules"


def all_rules(paths: Sequence[str] = (), given: Sequence[Rule] = ()) -> dict[str, Rule]:
    rules = builtin_rules()
    loaded = [rule for name, load in (*_installed(), *_at(paths)) for rule in _rules_from(name, load)]
    for rule in (*loaded, *given):
        if rules.setdefault(rule.id, rule) is not rule:
            raise CannotRunError(f"two rules have the id {rule.id!r}")
    return rules


def _rules_from(name: str, load: Callable[[], object]) -> list[Rule]:
    try:
        loaded = load()
    except (Exception, SystemExit) as error:
        raise CannotRunError(f"cannot load rules from {name}: {type(error).__name__}: {error}") from None
    if isinstance(loaded, Rule):
        return [loaded]
    return rules_in(loaded) if isinstance(loaded, ModuleType) else []


def _installed() -> Iterator[tuple[str, Callable[[], object]]]:
    if _any_installed():
        from importlib.metadata import entry_points

        yield from ((point.value, point.load) for point in entry_points(group=ENTRY_POINT_GROUP))


def _any_installed() -> bool:
    """Asking importlib.metadata costs 50 ms, and most installations have no plugin."""
    for folder in filter(os.path.isdir, sys.path):
        for name in os.listdir(folder):  # noqa: PTH208
            listing = Path(folder, name, "entry_points.txt") if name.endswith("-info") else None
            if listing and listing.is_file() and ENTRY_POINT_GROUP.encode() in listing.read_bytes():
                return True
    return False


def _at(paths: Sequence[str]) -> Iterator[tuple[str, Callable[[], object]]]:
    for path in map(Path, paths):
        for file in sorted(path.glob("*.py")) if path.is_dir() else [path]:
            yield str(file), partial(_run_file, file)


def _run_file(file: Path) -> ModuleType:
    module = ModuleType(f"kube_rehearse_plugin_{file.stem}")
    module.__file__ = str(file)
    sys.modules[module.__name__] = module
    exec(compile(file.read_bytes(), file, "exec"), vars(module))
    return module
