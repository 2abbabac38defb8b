"""A CronJob's schedule and time zone."""

from functools import cache
from importlib.util import find_spec
from pathlib import Path
from typing import NamedTuple

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.server.builtin import formats
from kube_rehearse.server.builtin.review import Review


class _Field(NamedTuple):
    name: str
    least: int
    most: int
    words: str = ""


_FIELDS = (
    _Field("minute", 0, 59),
    _Field("hour", 0, 23),
    _Field("day of month", 1, 31),
    _Field("month", 1, 12, "jan feb mar apr may jun jul aug sep oct nov dec"),
    _Field("day of week", 0, 6, "sun mon tue wed thu fri sat"),
)
_SHORTHANDS = ("@yearly", "@annually", "@monthly", "@weekly", "@daily", "@midnight", "@hourly")
_is_interval = formats.matcher(
    r"@every [-+]?(?:0|(?:(?:[0-9]+(?:\.[0-9]*)?|\.[0-9]+)(?:ns|us|µs|ms|s|m|h))+)", 200
)


def check_schedule(schedule: str, path: FieldPath, review: Review) -> None:
    if schedule.startswith(("TZ=", "CRON_TZ=")):
        zone, _, schedule = schedule.partition("=")[2].partition(" ")
        schedule = schedule.strip()
        if zone not in ("", "Local") and not is_time_zone(zone):
            review.refuse(path, "names a time zone that does not exist")
    if schedule in _SHORTHANDS or _is_interval(schedule):
        return
    parts = schedule.split()
    if len(parts) != len(_FIELDS):
        review.refuse(path, "must have five fields, or be a shorthand such as @daily")
        return
    for part, field in zip(parts, _FIELDS, strict=True):
        if not all(_is_range(item, field) for item in part.split(",") if item):
            review.refuse(path, f"has a bad {field.name}, which takes {field.least} to {field.most}")


def _is_range(text: str, field: _Field) -> bool:
    span, slash, step = text.partition("/")
    if slash and not _number(step):
        return False
    bounds = span.split("-")
    if bounds[0] in ("*", "?"):
        return True
    words = {word: number for number, word in enumerate(field.words.split(), field.least)}
    first, last = (words.get(bound.lower(), _number(bound)) for bound in (bounds[0], bounds[-1]))
    return (
        len(bounds) <= 2
        and first is not None
        and last is not None
        and field.least <= first <= last <= field.most
    )


def _number(text: str) -> int | None:
    return int(text) if formats.is_count(text.removeprefix("+")) else None


def is_time_zone(name: str) -> bool:
    return name in _zones()


@cache
def _zones() -> frozenset[str]:
    """From tzdata and not the system, which may lack the older names that the server knows."""
    package = find_spec("tzdata")
    if package is None or package.origin is None:
        raise ModuleNotFoundError("tzdata, which lists the time zones, is not installed")
    return frozenset(Path(package.origin).with_name("zones").read_text(encoding="ascii").split())
