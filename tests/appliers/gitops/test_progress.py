import pytest

from kube_rehearse.model.state import Basis, ClusterState
from tests.support.gitops import reasons, run, widget, widget_crd


@pytest.mark.parametrize("applier", ["argocd", "flux"])
def test_a_crd_that_may_be_refused_is_one_finding_and_no_race(applier):
    old_crd = {**widget_crd(), "apiVersion": "apiextensions.k8s.io/v1beta1"}
    rehearsal = run(applier, [old_crd, widget("a"), widget("b")], ClusterState(Basis.OFFLINE))
    assert reasons(rehearsal) == [("API_REMOVED", "POSSIBLE")]
