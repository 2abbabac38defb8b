"""Each scenario, against its recorded cluster. No server is needed."""

import pytest

from kube_rehearse.engine.registry import builtin_rules
from kube_rehearse.model.findings import Severity
from tests.support.cli import rehearse
from tests.support.programs import kubernetes_program
from tests.support.scenarios import all_scenarios, is_named

SCENARIOS = all_scenarios()


def meets(finding, expected):
    severities = [expected["severity"]] if "severity" in expected else ["warning", "error"]
    text = " ".join(
        [finding["message"], finding["remedy"], *(detail["text"] for detail in finding["details"])]
    )
    places = [f"{location['file']}:{location['line']}" for location in finding["locations"]]
    return (
        finding["rule"] == expected["rule"]
        and finding["severity"] in severities
        and ("object" not in expected or is_named(finding["object"], expected["object"]))
        and expected.get("field", finding["field"]) == finding["field"]
        and expected.get("says", "") in text
        and ("at" not in expected or expected["at"] in places)
    )


@pytest.mark.parametrize("scenario", SCENARIOS, ids=str)
def test_findings_and_plan(scenario, monkeypatch):
    if any(scenario.folder.rglob("kustomization.yaml")):
        monkeypatch.setenv("KUBECTL_PATH", str(kubernetes_program("kubectl")))
    report = rehearse("-o", "json", *scenario.arguments(scenario.recorded_state), cwd=scenario.folder).report
    findings = report["findings"]
    for expected in scenario.expect:
        assert any(meets(finding, expected) for finding in findings), (expected, findings)
    expected_rules = {expected["rule"] for expected in scenario.expect}
    for finding in findings:
        assert finding["remedy"]
        assert finding["severity"] != Severity.ERROR or finding["rule"] in expected_rules, finding
        is_a_note_at_most = finding["severity"] == Severity.NOTE != builtin_rules()[finding["rule"]].severity
        assert finding["rule"] not in scenario.forbid or is_a_note_at_most, finding
    for name, wanted in scenario.plan.items():
        steps = [step for step in report["plan"] if is_named(step["object"], name)]
        assert ", ".join("restart" if step["restarts"] else step["action"] for step in steps) == wanted, name


# A scenario is one apply, and only a followed repository gives chart-render: see tests/following.
@pytest.mark.parametrize("rule", sorted(builtin_rules().keys() - {"chart-render"}))
def test_every_rule_has_a_firing_fixture_and_a_silent_twin(rule):
    assert any(expected["rule"] == rule for scenario in SCENARIOS for expected in scenario.expect)
    assert any(rule in scenario.forbid for scenario in SCENARIOS)
