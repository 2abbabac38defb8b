"""For other versions of the server: python -m tests.server.builtin.groups.test_conditions 1.25 1.31"""

import json
import re
import sys
from pathlib import Path

import pytest

from kube_rehearse.server.merge.json_merge import apply_patch
from tests.conformance import report
from tests.conformance.edits import DROP, setting
from tests.conformance.real import PATCH, SERVER_SIDE, RealServer
from tests.conformance.run import try_out
from tests.conformance.trials import Trial, read_objects, seeds
from tests.support.control_plane import control_plane


def trials():
    named = {f"{body['kind']} {body['metadata']['name']}": body for kind in seeds().values() for body in kind}
    text = json.dumps(read_objects(Path(__file__).with_name("conditions.yaml"))[0])
    for name, cases in json.loads(re.sub(r"a\*(\d+)", lambda long: "a" * int(long[1]), text)).items():
        for case in cases:
            before = apply_patch(named[name], case.get("was", {}))
            after = apply_patch(before, case["now"])
            edits = tuple(setting(key, after.get(key, DROP)) for key in case["now"])
            yield from (Trial(before, method, (), edits) for method in (PATCH, SERVER_SIDE))


def disagreements(plane):
    server = RealServer(plane)
    judgements = [judgement for trial in trials() for judgement in try_out(server, trial)]
    server.clear()
    assert {judgement.real for judgement in judgements} == {"create", "reject", "unchanged", "update"}
    wrong = [judgement for judgement in judgements if not judgement.agrees or judgement.detail]
    return "\n".join(map(report.describe, report.groups(wrong)))


@pytest.mark.real
def test_the_model_agrees_on_the_verdict_and_on_what_is_stored(plane_without_webhooks):
    found = disagreements(plane_without_webhooks)
    assert not found, found


if __name__ == "__main__":
    for version in sys.argv[1:]:
        with control_plane(version, call_webhooks=False) as started:
            print(f"{version}:\n{disagreements(started)}")
