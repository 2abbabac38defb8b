import pytest

from kube_rehearse.model.display import show
from kube_rehearse.model.objects import LAST_APPLIED, SECRET, ObjectId


@pytest.mark.parametrize(
    ("annotation", "shown"),
    [
        (LAST_APPLIED, "(hidden)"),
        ("kapp.k14s.io/original", "(hidden)"),
        ("openshift.io/token-secret.value", "(hidden)"),
        ("meta.helm.sh/release-name", '"text"'),
    ],
)
def test_only_known_annotations_of_a_secret_are_shown(annotation, shown):
    assert show(ObjectId(*SECRET, "a", "b"), ("metadata", "annotations", annotation), "text") == shown
