"""What an unquoted scalar means once kubectl has read it as YAML 1.1 and sent it as JSON."""

import math
import re
from enum import StrEnum

Scalar = str | int | float | bool | None


class Grammar(StrEnum):
    """The two versions of go-yaml that appliers read with."""

    KUBECTL = "go-yaml v2"
    KUSTOMIZE = "go-yaml v3"


def _spellings(value: Scalar, *words: str) -> dict[str, Scalar]:
    return {spelling: value for word in words for spelling in (word, word.title(), word.upper())}


_WORDS = {
    **_spellings(None, "", "~", "null"),
    **_spellings(True, "true"),
    **_spellings(False, "false"),
    **_spellings(math.inf, ".inf", "+.inf"),
    **_spellings(-math.inf, "-.inf"),
    **dict.fromkeys((".nan", ".NaN", ".NAN"), math.nan),
}
_YAML_1_1_WORDS = {**_spellings(True, "y", "yes", "on"), **_spellings(False, "n", "no", "off")}
_INTEGER = re.compile(r"[-+]?(?:0[xX][0-9a-fA-F]+|0[oO][0-7]+|0[bB][01]+|(0[0-7]*)|[1-9][0-9]{0,19})")
_FLOAT = re.compile(r"[-+]?(?:\.[0-9]+|[0-9]+(?:\.[0-9]*)?)(?:[eE][-+]?[0-9]+)?")
_DATE = re.compile(r"[0-9]{4}-(?:0[1-9]|1[0-2])-(?:0[1-9]|[12][0-9]|3[01])")
_INT64 = range(-(2**63), 2**63)
_INT64_OR_UINT64 = range(-(2**63), 2**64)


def resolve(text: str, grammar: Grammar) -> Scalar:
    """May be infinite or NaN, which JSON cannot carry."""
    if text in _WORDS:
        return _WORDS[text]
    if text[0] in "0123456789+-." and not text.startswith("._"):
        if grammar is Grammar.KUSTOMIZE and _DATE.fullmatch(text):
            return f"{text}T00:00:00Z"
        number = _number(text.replace("_", ""))
        return text if number is None else number
    return _YAML_1_1_WORDS.get(text, text) if len(text) < 4 and grammar is Grammar.KUBECTL else text


def as_sent(number: int | float) -> int | float:
    """Go writes 1.0 as 1, and reads whatever does not fit in 64 bits as a float."""
    if isinstance(number, int):
        return number if number in _INT64 else float(number)
    if number.is_integer() and abs(number) < 2**63:
        return int(number)
    return number


def key_text(key: Scalar) -> str | None:
    """JSON's keys are text. None for a key that kubectl cannot convert."""
    if isinstance(key, bool):
        return "true" if key else "false"
    if isinstance(key, float):
        return f"{key:.7g}"
    return None if key is None else str(key)


def _number(digits: str) -> int | float | None:
    if match := _INTEGER.fullmatch(digits):
        whole = int(digits, 8 if match[1] else 0)
        if whole in _INT64_OR_UINT64:
            return as_sent(whole)
    if _FLOAT.fullmatch(digits) and math.isfinite(number := float(digits)):
        return as_sent(number)
    return None
