import pytest

from kube_rehearse_schemas.kinds import BUILTIN_KINDS
from scripts.generate_kinds import served_by


@pytest.mark.real
def test_the_table_says_what_a_real_server_serves(plane):
    version = tuple(map(int, plane.version.split(".")))
    expected = {
        key: (kind.plural, kind.namespaced)
        for key, kind in BUILTIN_KINDS.items()
        if kind.on_by_default and kind.introduced <= version < (kind.removed or (2, 0))
    }
    assert served_by(plane) == expected


def test_a_replacement_is_itself_still_served():
    moved = {key: kind.replacement for key, kind in BUILTIN_KINDS.items() if kind.replacement}
    assert moved["extensions/v1beta1", "Ingress"] == "networking.k8s.io/v1"
    assert ("policy/v1beta1", "PodSecurityPolicy") not in moved
    assert not [key for key, heir in moved.items() if BUILTIN_KINDS[heir, key[1]].removed]
