"""An unknown value passes over the checks that need it, and says so. It never hides a bug."""

from copy import deepcopy

import pytest

from kube_rehearse.model.values import Placeholder, Unknown, UnknownValueError, dig, with_value
from kube_rehearse.server.builtin.groups import apps
from kube_rehearse.server.unknowns import NEEDS_UNKNOWN_VALUE
from tests.support.cli import rehearse
from tests.support.fleets import cache_crd
from tests.support.kubectl_replay import applied, state_of
from tests.support.manifests import deployment, write


@pytest.mark.parametrize("bug", [AttributeError, KeyError, TypeError, ValueError])
def test_a_bug_in_a_check_surfaces_beside_an_unknown_value(bug, tmp_path, monkeypatch):
    def broken(_value):
        raise bug("planted")

    monkeypatch.setattr(apps, "_is_zero", broken)
    monkeypatch.delenv("REHEARSE_DEBUG")
    body = deployment(image="example.com/web:${TAG}")
    body["spec"]["strategy"] = {"rollingUpdate": {"maxSurge": 7, "maxUnavailable": 11}}  # not remembered
    result = rehearse("-f", write(tmp_path / "web.json", body), "--offline")
    assert (result.status, bug.__name__ in result.err) == (2, True)


def test_a_check_that_needs_an_unknown_value_is_reported_and_the_others_still_run():
    body = deployment(container={"name": "Not_A_Name"})
    body["spec"] |= {"minReadySeconds": Placeholder("${SECONDS}")}
    rehearsal = applied(state_of(), body)
    assert [refusal.path[-1] for refusal in rehearsal.steps[0].refusals] == ["name"]
    assert rehearsal.unchecked[NEEDS_UNKNOWN_VALUE] == [rehearsal.steps[0].id]


@pytest.mark.parametrize(
    "use",
    [lambda x: x["a"], lambda x: x.get("a"), lambda x: {**x}, lambda x: max(x, 0), lambda x: 1 + x, int],
)
def test_using_one_as_a_mapping_or_a_number_raises_its_own_exception(use):
    with pytest.raises(UnknownValueError):
        use(Unknown("ENC[1]"))


def test_as_text_it_is_ordinary():
    assert (sorted(["b", Unknown("a")]), "<" + Unknown("ab")[:1] + ">") == (["a", "b"], "<a>")


SCHEMA = ("spec", "versions", 0, "schema", "openAPIV3Schema")
CLAIM = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
CLAIMS = [{"metadata": {"name": "data"}, "spec": CLAIM}]
DATABASE = deployment(container={"volumeMounts": [{"name": "data", "mountPath": "/data"}]})
DATABASE = with_value(DATABASE, ("spec", "volumeClaimTemplates"), CLAIMS) | {"kind": "StatefulSet"}


@pytest.mark.parametrize("applier", ["kubectl", "server-side"])
@pytest.mark.parametrize(
    ("body", "path"),
    [
        (deployment(), ("spec", "template", "spec", "containers", 0)),
        (DATABASE, ("spec", "volumeClaimTemplates")),
        (DATABASE, ("spec", "volumeClaimTemplates", 0)),
        (cache_crd(), ("spec", "names", "kind")),
        (cache_crd(), ("spec", "versions")),
        (cache_crd(), ("spec", "versions", 0, "name")),
        (cache_crd(), (*SCHEMA, "properties", "spec")),
    ],
)
def test_a_placeholder_for_a_whole_part_is_no_error(body, path, applier, tmp_path):
    whole, changed = write(tmp_path / "whole.json", body), deepcopy(body)
    dig(changed, *path[:-1])[path[-1]] = "${X}"
    hidden = write(tmp_path / "hidden.json", changed)
    for new, state in ((hidden, ["--offline"]), (hidden, ["--base", whole]), (whole, ["--base", hidden])):
        result = rehearse("-f", new, *state, "--applier", applier, "--kube-version", "1.34")
        assert result.status == 0, result.out
