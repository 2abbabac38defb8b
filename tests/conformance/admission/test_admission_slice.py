import pytest

from tests.conformance.admission.compare import verdicts
from tests.conformance.admission.worlds import FAMILIES
from tests.support.control_plane import control_plane


@pytest.mark.real
@pytest.mark.cel
def test_generated_verdicts_agree_with_the_server():
    # A server of its own: one that has dropped a policy with ConfigMap parameters finds no new ones.
    with control_plane() as plane:
        results = list(verdicts(plane, seed=1, worlds_each=6))
    assert [one for one in results if one.real != one.predicted] == []
    assert {(one.family, one.real) for one in results} >= {
        (family, verdict) for family in FAMILIES for verdict in ("admitted", "denied")
    }
