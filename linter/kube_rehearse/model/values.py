"""Objects are plain JSON values that nobody mutates; a single value may be unknown."""

import re
from collections.abc import Callable, Iterator
from typing import Any, NoReturn

Json = dict[str, Any]


class UnknownValueError(Exception):
    """Code needed the content of a value that is not known."""


def _needs_content(*_: object) -> NoReturn:
    raise UnknownValueError


def _with_text_only(operation: Callable[[str, str], Any]) -> Any:
    return lambda self, other: operation(self, other) if isinstance(other, str) else _needs_content()


class Unknown(str):
    """Text standing for a value that we cannot see, such as an encrypted or redacted one.

    It may stand for a number, a list or a mapping too. Using it as one raises UnknownValueError.
    """

    __slots__ = ()

    get = items = keys = values = copy = _needs_content
    __int__ = __float__ = __neg__ = __sub__ = __rsub__ = __and__ = __or__ = __ror__ = _needs_content
    __lt__, __le__, __gt__, __ge__, __add__ = map(
        _with_text_only, (str.__lt__, str.__le__, str.__gt__, str.__ge__, str.__add__)
    )
    __radd__ = _with_text_only(lambda self, other: str.__add__(other, self))

    def __getitem__(self, key: Any) -> str:
        if isinstance(key, slice):
            return super().__getitem__(key)
        return _needs_content() if isinstance(key, str) else Unknown(super().__getitem__(key))

    def __iter__(self) -> Iterator[str]:
        """The items of an unknown list are unknown."""
        return map(Unknown, super().__iter__())

    def could_be(self, other: object) -> bool:
        return True


class Placeholder(Unknown):
    """Text with a `${VAR}` that may be filled in before the apply, or may be meant literally."""

    __slots__ = ()
    VARIABLE = re.compile(r"\$\{[A-Za-z_]\w*(?:[:\-=][^{}\n]*)?\}")

    def could_be(self, other: object) -> bool:
        if isinstance(other, dict | list):
            return self.VARIABLE.fullmatch(self) is not None
        text = str(other)
        # The same variable on the other side shows that nothing fills it in, as in a shell script.
        if any(variable in text for variable in self.VARIABLE.findall(self)):
            return False
        first, *middle, last = self.VARIABLE.split(self)
        return text.startswith(first) and text.endswith(last) and all(part in text for part in middle)


def holds_unknown(value: object) -> bool:
    if isinstance(value, dict):
        return any(map(holds_unknown, value.values()))
    if isinstance(value, list):
        return any(map(holds_unknown, value))
    return isinstance(value, Unknown)


# Each of these has its own loop, as sharing it would nearly double their cost.


def dig(value: Any, *path: str | int) -> Any:
    """The value at a path, or None where the path is missing or runs into another shape."""
    for part in path:
        value = value.get(part) if type(value) is dict else None if value is None else _part_of(value, part)
    return value


def dig_map(value: Any, *path: str | int) -> Json:
    """The mapping at a path; empty if there is none."""
    for part in path:
        value = value.get(part) if type(value) is dict else None if value is None else _part_of(value, part)
    return value if type(value) is dict else {}


def dig_list(value: Any, *path: str | int) -> list[Any]:
    """The list at a path; empty if there is none."""
    for part in path:
        value = value.get(part) if type(value) is dict else None if value is None else _part_of(value, part)
    return value if type(value) is list else []


def dig_maps(value: Any, *path: str | int) -> list[Json]:
    """The mappings in the list at a path."""
    for part in path:
        value = value.get(part) if type(value) is dict else None if value is None else _part_of(value, part)
    return [item for item in value if type(item) is dict] if type(value) is list else []


def dig_text(value: Any, *path: str | int) -> str:
    """The string at a path; empty if there is none."""
    for part in path:
        value = value.get(part) if type(value) is dict else None if value is None else _part_of(value, part)
    return value if isinstance(value, str) else ""


def _part_of(value: Any, part: str | int) -> Any:
    if isinstance(value, list):
        return value[part] if isinstance(part, int) and part < len(value) else None
    return value.get(part) if isinstance(value, dict) else None


def with_value(mapping: Json, path: tuple[str, ...], value: Any) -> Json:
    """A copy with one value set. Everything off the path is shared."""
    key, *rest = path
    return {**mapping, key: with_value(dig_map(mapping, key), tuple(rest), value) if rest else value}


def without(mapping: Json, *keys: str) -> Json:
    return {key: value for key, value in mapping.items() if key not in keys}
