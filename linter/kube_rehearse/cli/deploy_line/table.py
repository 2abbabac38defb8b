"""Each flag of a real command is replayed, has no bearing on the outcome, or is refused by name."""

from collections.abc import Iterable
from typing import Any, NamedTuple

from kube_rehearse.cli.options import JOB_FLAGS, REPORT_FLAGS, Flag, Given
from kube_rehearse.model.errors import CannotRunError

_BY_FIELD = {flag.field: flag for flag in (*JOB_FLAGS, *REPORT_FLAGS)}
# What the real commands can print. Ours is a report, which -o can only give in its own formats.
_CLIENT_FORMATS = ("yaml", "kyaml", "name", "table", "go-template", "template", "jsonpath")


class FlagTable(NamedTuple):
    replayed: tuple[Flag, ...]
    no_bearing: tuple[Flag, ...]
    refused: dict[Flag, str]
    """Each with the reason."""

    @property
    def flags(self) -> tuple[Flag, ...]:
        return (*self.replayed, *self.no_bearing, *self.refused)

    def refuse(self, given: Given) -> None:
        for flag, reason in self.refused.items():
            if given.values.get(flag.field):
                raise CannotRunError(f"{flag.name} cannot be rehearsed: {reason}")


def as_in_check(*fields: str) -> tuple[Flag, ...]:
    return tuple(_BY_FIELD[field] for field in fields)


def hidden(usage: str) -> Flag:
    """From its usage: `--debug`, `-v --v=` for one with a value, `--dry-run[=]` if that is optional."""
    spellings = usage.rstrip("[=]")
    field = "_" + spellings.rpartition("--")[2].replace("-", "_")
    kind = bool if spellings == usage else str
    return Flag(field, spellings, kind, "", alone="true" if usage.endswith("[=]") else "")


def all_hidden(*usages: str) -> tuple[Flag, ...]:
    return tuple(map(hidden, usages))


def split_at_commas(values: Iterable[str]) -> tuple[str, ...]:
    return tuple(item for value in values for item in value.split(","))


def for_check(values: dict[str, Any]) -> Given:
    """A state that the user adds to the line takes the place of the context that it deploys to."""
    outputs = tuple(one for one in values.get("output", ()) if not one.startswith(_CLIENT_FORMATS))
    is_live = not any(map(values.get, ("snapshot", "base", "offline")))
    kept = {field: value for field, value in values.items() if is_live or field != "context"}
    return Given(kept | {"output": outputs})


REHEARSAL_FLAGS = (
    *as_in_check("snapshot", "assume_complete", "base", "offline", "kube_version", "crds", "deployer"),
    *as_in_check("allow_remote", "chart_archives", "no_cache", "config"),
    *(flag for flag in REPORT_FLAGS if flag.field != "output"),
)
"""Our own, which may be added to any deploy line."""
