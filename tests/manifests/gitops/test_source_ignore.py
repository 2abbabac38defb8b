import pytest

from kube_rehearse.manifests.load import load
from kube_rehearse.model.targets import InputOptions
from tests.support.trees import config_map, names, write_tree

FILES = ("apps/a", "apps/old/b", "apps/web/old", "apps/web/c", "apps/.github/d")


@pytest.mark.parametrize(
    ("ignores", "kept"),
    [
        ({}, "a b c old"),
        ({".sourceignore": "# c.yaml\nold/"}, "a c old"),
        ({".sourceignore": "old*"}, "a c"),
        ({".sourceignore": "/*\n!/apps/web/"}, "c old"),
        ({".sourceignore": "apps/**/?.yaml", "apps/web/.sourceignore": "!c.yaml"}, "c old"),
        ({"apps/.sourceignore": "/web\n/b.yaml", "apps/web/kustomization.yaml": "resources: ["}, "a b"),
    ],
)
def test_flux_never_sees_what_its_source_leaves_out(tmp_path, ignores, kept):
    files = {f"{path}.yaml": config_map(path.rpartition("/")[2]) for path in FILES}
    write_tree(files | ignores | {".git": "", "apps/.sops.yaml": "creation_rules: []"}, tmp_path)
    found = load(InputOptions(files=(str(tmp_path / "apps"),)), "flux")
    assert (names(found), found.problems) == (kept.split(), [])
