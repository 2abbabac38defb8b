"""Work grows in line with the input. It is counted in function calls, so that no clock is involved."""

import cProfile

import pytest

from benchmarks.extremes import LARGE
from tests.support.cli import rehearse

# In these, each item is looked up among all the others.
CROSS_REFERRING = {
    "volumes": 60,
    "claims of one pod": 60,
    "workloads with one selector": 100,
    "workloads that lack a ConfigMap": 420,
    "workloads that lack an account": 420,
    "workloads under one quota": 100,
}


def calls_for(write, size, folder):
    folder.mkdir(exist_ok=True)
    arguments = write(folder, size)
    with cProfile.Profile() as profile:
        assert rehearse("--kube-version", "1.34", *arguments, cwd=folder).status in (0, 1)
    return sum(entry.callcount for entry in profile.getstats())


@pytest.mark.parametrize(("name", "size"), CROSS_REFERRING.items())
def test_twice_the_input_is_twice_the_work(name, size, tmp_path):
    _warming_up, fixed, once, twice = (
        calls_for(LARGE[name], items, tmp_path / str(items)) for items in (8, 4, size, 2 * size)
    )
    assert twice - fixed <= 2.4 * (once - fixed)
