"""Objects are plain JSON values that nobody mutates; a single value may be unknown."""

import re
from typing import Any

Json = dict[str, Any]


class Unknown(str):
    """Text standing for a value that we cannot see, such as an encrypted or redacted one."""

    __slots__ = ()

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
        value = value.get(part) if type(value) is dict else _part_of(value, part)
    return value


def dig_map(value: Any, *path: str | int) -> Json:
    """The mapping at a path; empty if there is none."""
    for part in path:
        value = value.get(part) if type(value) is dict else _part_of(value, part)
    return value if isinstance(value, dict) else {}


def dig_list(value: Any, *path: str | int) -> list[Any]:
    """The list at a path; empty if there is none."""
    for part in path:
        value = value.get(part) if type(value) is dict else _part_of(value, part)
    return value if isinstance(value, list) else []


def dig_maps(value: Any, *path: str | int) -> list[Json]:
    """The mappings in the list at a path."""
    for part in path:
        value = value.get(part) if type(value) is dict else _part_of(value, part)
    return [item for item in value if isinstance(item, dict)] if isinstance(value, list) else []


def dig_text(value: Any, *path: str | int) -> str:
    """The string at a path; empty if there is none."""
    for part in path:
        value = value.get(part) if type(value) is dict else _part_of(value, part)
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
