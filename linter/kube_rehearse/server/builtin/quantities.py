"""Resource quantities such as `500m` and `1.5Gi`."""

import re
from fractions import Fraction
from functools import lru_cache
from math import ceil

_QUANTITY = re.compile(r"([+-]?)([0-9]*)(?:\.([0-9]*))?([KMGTPE]i|[numkMGTPE]|[eE][+-]?[0-9]{1,3})?")
_DECIMAL = {"n": -9, "u": -6, "m": -3, "": 0, "k": 3, "M": 6, "G": 9, "T": 12, "P": 15, "E": 18}
_DECIMAL_SUFFIXES = {exponent: suffix for suffix, exponent in _DECIMAL.items()}
_BINARY = ("", "Ki", "Mi", "Gi", "Ti", "Pi", "Ei")
_LARGEST_BINARY = 2**63 - 1
_LONGEST = 1000

NANO, MILLI = -9, -3


def parse(quantity: object) -> Fraction | None:
    """The exact amount; None for anything that is not a quantity."""
    if isinstance(quantity, bool) or not isinstance(quantity, str | int | float):
        return None
    return _amount(_text(quantity))


def canonical(quantity: object, precision: int = NANO) -> str | None:
    """As the server writes it back, rounded up to a power of ten; None if it is not a quantity."""
    if type(quantity) is str:
        return _canonical(quantity.strip(), precision)
    if isinstance(quantity, bool) or not isinstance(quantity, str | int | float):
        return None
    return _canonical(_text(quantity), precision)


def _text(quantity: str | float) -> str:
    """A number as Go's JSON encoder sends it."""
    if isinstance(quantity, float) and 1e-6 <= abs(quantity) < 1e21:
        from decimal import Decimal

        return format(Decimal(repr(quantity)).normalize(), "f")
    return str(quantity).strip()


def _split(text: str) -> tuple[str, str, str, str] | None:
    match = _QUANTITY.fullmatch(text) if 0 < len(text) <= _LONGEST else None
    return (match[1], match[2], match[3] or "", match[4] or "") if match else None


def _exponent(suffix: str) -> int:
    return _DECIMAL[suffix] if suffix in _DECIMAL else int(suffix[1:])


def _rounded_up(amount: Fraction, precision: int) -> Fraction:
    scale = 10**-precision
    return Fraction(ceil(abs(amount) * scale), scale) * (-1 if amount < 0 else 1)


@lru_cache(maxsize=4096)
def _amount(text: str) -> Fraction | None:
    if (parts := _split(text)) is None:
        return None
    sign, whole, decimals, suffix = parts
    number, exponent = int(sign + (whole + decimals or "0")), -len(decimals)
    if suffix.endswith("i"):
        largest = _LARGEST_BINARY * 10**-exponent
        number = max(-largest, min(largest, number * 1024 ** _BINARY.index(suffix)))
    else:
        exponent += _exponent(suffix)
    amount = Fraction(number * 10 ** max(exponent, 0), 10 ** max(-exponent, 0))
    return amount if exponent >= NANO else _rounded_up(amount, NANO)


@lru_cache(maxsize=4096)
def _canonical(text: str, precision: int) -> str | None:
    if (parts := _split(text)) is None:
        return None
    _, whole, decimals, suffix = parts
    if _is_kept_as_written(whole.lstrip("0") or "0", decimals, suffix, precision):
        return text
    binary, amount = suffix.endswith("i"), _rounded_up(_amount(text) or Fraction(), precision)
    return written(amount, binary=binary, scientific=not binary and suffix not in _DECIMAL)


def written(amount: Fraction, *, binary: bool = False, scientific: bool = False) -> str:
    """The canonical text of an amount."""
    if not amount:
        return "0"
    if binary and amount.denominator == 1 and abs(amount) >= 1024:
        number, power = _factor_out(int(amount), 1024)
        return f"{number}{''.join(_BINARY[power : power + 1])}"
    number, power = _factor_out(int(amount * 10**-NANO), 1000)
    exponent = 3 * power + NANO
    if scientific and exponent:
        return f"{number}e{exponent}"
    return f"{number}{_DECIMAL_SUFFIXES.get(exponent, '')}"


def _is_kept_as_written(whole: str, decimals: str, suffix: str, precision: int) -> bool:
    """The server reuses text that passes a quick test for being canonical, which `+1` and `1.500` do."""
    digits = whole + decimals
    if suffix.endswith("i"):
        return not decimals and len(whole) + 3 * _BINARY.index(suffix) <= 14 and int(whole) % 8 != 0
    scale = _exponent(suffix) - len(decimals)
    looks_canonical = scale % 3 == 0 and not digits.endswith("000") and digits[0] != "0"
    return looks_canonical and len(digits) <= 18 and scale >= precision


def _factor_out(number: int, base: int) -> tuple[int, int]:
    power = 0
    while number % base == 0:
        number, power = number // base, power + 1
    return number, power
