from kube_rehearse.appliers.gitops.unrendered import NOT_RENDERED
from tests.support.gitops import run, thing


def test_only_objects_that_name_a_chart_are_listed():
    bodies = [
        thing("helm.toolkit.fluxcd.io/v2", "HelmRelease", "release"),
        thing(
            "argoproj.io/v1alpha1", "Application", "chart", spec={"sources": [{"ref": "a"}, {"chart": "b"}]}
        ),
        thing("argoproj.io/v1alpha1", "Application", "plain", spec={"source": {"path": "web"}}),
        thing("example.com/v1", "HelmRelease", "namesake"),
    ]
    assert [key.name for key in run("kubectl", bodies).unchecked[NOT_RENDERED]] == ["release", "chart"]
