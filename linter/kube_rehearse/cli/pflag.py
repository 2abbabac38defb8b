"""kubectl and Helm read flags with Go's pflag, which allows a few spellings that typer does not."""

import re
from collections import deque
from collections.abc import Sequence
from typing import Any

from kube_rehearse.cli.options import Flag
from kube_rehearse.model.errors import CannotRunError

BOOLEANS = dict.fromkeys(("1", "t", "T", "true", "True", "TRUE"), True) | dict.fromkeys(
    ("0", "f", "F", "false", "False", "FALSE"), False
)
# A second one would take the first one's place, and leave that input unchecked.
_GIVEN_ONCE = ("kustomize", "chart", "application")


def for_typer(
    words: Sequence[str], options: Sequence[Any], flags: Sequence[Flag], switched_off: set[str]
) -> list[str]:
    """Respells `-f=x`, `--prune=true` and a `--wait` whose value is optional.

    typer has no spelling for `--prune=false`, so such switches are added to `switched_off`.
    """
    by_spelling = {spelling: option for option in options for spelling in option.opts if spelling[0] == "-"}
    optional = {flag.field: flag for flag in flags if flag.alone}
    rest, respelt, seen = deque(words), list[str](), dict[str, str]()
    while rest and rest[0] != "--":
        word = rest.popleft()
        if re.match(r"-\w\w", word) and getattr(by_spelling.get(word[:2]), "is_flag", False):
            rest.extendleft([f"-{word[2:]}", word[:2]])  # as in -Rf
            continue
        spelling, equals, value = word.partition("=")
        option = by_spelling.get(spelling)
        if option is None or (option.is_flag and equals and value not in BOOLEANS):
            respelt.append(word)
        elif option.is_flag and equals and not BOOLEANS[value]:
            switched_off.add(option.name)
        elif option.is_flag:
            switched_off.discard(option.name)
            respelt.append(spelling)
        else:
            values = [value] if equals else _next_value(rest, optional.get(option.name))
            respelt += [spelling, *values]
            if option.name in _GIVEN_ONCE and values and seen.setdefault(option.name, values[0]) != values[0]:
                raise CannotRunError(f"{spelling} is given twice, and one apply takes only one")
    return [*respelt, *rest]


def _next_value(rest: deque[str], optional: Flag | None) -> list[str]:
    if optional and not (rest and rest[0] in optional.choices):
        return [optional.alone]
    return [rest.popleft()] if rest else []
