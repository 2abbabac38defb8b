"""The scenarios' objects and dumps, and the same with one value of the wrong kind."""

import copy
import json
from functools import cache

from hypothesis import strategies as st

from kube_rehearse.manifests.load import load
from kube_rehearse.model.targets import InputOptions
from tests.support.scenarios import all_scenarios

SCENARIOS = [scenario for scenario in all_scenarios() if (scenario.folder / "cluster.json").exists()]
STRANGE = st.sampled_from(
    [
        None,
        True,
        -1,
        1.5,
        2**63 - 1,
        "",
        "x",
        "-x",
        "a\0b",
        "${X}",
        [],
        [None],
        ["x"],
        [[]],
        [{}],
        {},
        {"name": []},
        {"": {}},
    ]
)


@cache
def contents(index):
    scenario = SCENARIOS[index]
    files = tuple(str(scenario.folder / name) for name in scenario.files)
    bodies = [manifest.body for manifest in load(InputOptions(files=files), "kubectl").manifests]
    return bodies, json.loads((scenario.folder / "cluster.json").read_text())


def places(value):
    if isinstance(value, dict | list):
        for key in value if isinstance(value, dict) else range(len(value)):
            yield value, key
            if key != "fieldsV1":
                yield from places(value[key])


def spoilt(value, data):
    value = copy.deepcopy(value)
    options = list(places(value))
    holder, key = options[data.draw(st.randoms(use_true_random=False)).randrange(len(options))]
    holder[key] = copy.deepcopy(data.draw(STRANGE))
    return value
