import pytest

from tests.conformance.admission.compare import verdicts
from tests.conformance.admission.worlds import FAMILIES


@pytest.mark.real
@pytest.mark.cel
def test_generated_verdicts_agree_with_the_server(plane):
    results = list(verdicts(plane, seed=1, worlds_each=6))
    assert [one for one in results if one.real != one.predicted] == []
    assert {(one.family, one.real) for one in results} >= {
        (family, verdict) for family in FAMILIES for verdict in ("admitted", "denied")
    }
