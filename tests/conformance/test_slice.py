import pytest

from tests.conformance import report
from tests.conformance.edits import setting
from tests.conformance.judge import judge
from tests.conformance.real import PATCH, SERVER_SIDE, RealServer
from tests.conformance.run import run, try_out
from tests.conformance.shrink import shrink, write_fixture
from tests.conformance.trials import Trial, read_objects, seeds

pytestmark = pytest.mark.real


def test_a_seeded_slice_agrees_on_every_kind(plane_without_webhooks):
    results = run(RealServer(plane_without_webhooks), seed=1, updates=350, methods=(PATCH, SERVER_SIDE))
    judgements = [judgement for _, judged in results for judgement in judged]

    wrong = report.groups(judgement for judgement in judgements if not judgement.agrees)
    assert not wrong, "\n".join(map(report.describe, wrong))
    assert {judgement.real for judgement in judgements} == {
        "create",
        "reject",
        "restart",
        "unchanged",
        "update",
    }
    assert {judgement.answer.manifest["kind"] for judgement in judgements} == {kind for _, kind in seeds()}


def test_a_disagreement_is_found_and_shrunk_to_a_fixture(plane_without_webhooks, tmp_path):
    """The model is made wrong by telling it an older version, in which the field could not change."""
    server = RealServer(plane_without_webhooks)
    (driver,) = seeds()["storage.k8s.io/v1", "CSIDriver"]
    driver = {**driver, "metadata": {**driver["metadata"], "labels": {"on": "yes"}}}
    guilty = setting("spec", {"podInfoOnMount": True})
    trial = Trial(driver, PATCH, (), (setting("spec", {"requiresRepublish": True}), guilty))

    def verdict(trial):
        return judge(try_out(server, trial)[-1].answer, server.surroundings, (1, 25))

    assert verdict(trial).is_false_error
    smallest = shrink(trial, lambda smaller: verdict(smaller).is_false_error)
    assert smallest.second == (guilty,)
    assert "labels" not in smallest.seed["metadata"]

    write_fixture(tmp_path, trial, verdict(trial), [driver, driver])
    assert read_objects(tmp_path / "after.yaml") == [trial.after]
    applied = plane_without_webhooks.kubectl(
        "apply", "-f", tmp_path / "surroundings.yaml", "-ojsonpath={..labels}"
    )
    assert '{"on":"yes"}' in applied.stdout, applied.stderr
