from fractions import Fraction

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from kube_rehearse.server.builtin.quantities import MILLI, canonical, parse


@pytest.mark.parametrize(
    ("written", "stored"),
    [
        (0.5, "500m"),
        ("1000m", "1"),
        ("1024Mi", "1Gi"),
        ("1.5Gi", "1536Mi"),
        (1e9, "1G"),
        ("1.5e3", "1500"),
        ("1.500", "1.500"),
    ],
)
def test_canonical_form(written, stored):
    assert canonical(written) == stored


def test_amounts_are_rounded_up():
    assert canonical("0.0001", MILLI) == "1m"
    assert parse("0.1n") == Fraction(1, 10**9)


@pytest.mark.parametrize("value", ["", "1GB", "1K", "1 Gi", "٣", True, None, [], float("nan"), "9" * 5000])
def test_what_is_not_a_quantity(value):
    assert parse(value) is None
    assert canonical(value) is None


@settings(derandomize=True, database=None, max_examples=200)
@given(st.from_regex(r"-?[0-9]{1,6}(\.[0-9]{1,4})?([KMG]i|[numkMG]|e-?[0-9])?", fullmatch=True))
def test_the_canonical_form_keeps_the_amount(text):
    assert parse(canonical(text)) == parse(text)
