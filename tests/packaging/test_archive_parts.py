"""The quick parts of building an archive. with_krew.py tests a whole one."""

import hashlib
import json
import runpy
import shutil
from importlib.util import find_spec
from pathlib import Path

import pytest
from ruamel.yaml import YAML

from kube_rehearse.version import __version__
from tests.support.repository import ROOT


def test_trimmed_schemas_lose_their_descriptions_and_no_field(tmp_path):
    schemas = Path(find_spec("kubernetes_validate").origin).with_name("kubernetes-json-schema")
    folder = tmp_path / "kubernetes_validate/kubernetes-json-schema/v1.34.0-local"
    folder.mkdir(parents=True)
    for name in ("_definitions.json", "all.json"):
        shutil.copy(schemas / folder.name / name, folder)
    whole = json.loads((folder / "_definitions.json").read_bytes())["$defs"]

    runpy.run_path(ROOT / "packaging/trimming.py")["trim_schemas"](tmp_path)

    (file,) = folder.iterdir()
    trimmed = json.loads(file.read_bytes())["$defs"]
    assert {name: list(one.get("properties", ())) for name, one in trimmed.items()} == {
        name: list(one.get("properties", ())) for name, one in whole.items()
    }
    assert "description" in trimmed["io.k8s.api.scheduling.v1.PriorityClass"]["properties"]
    assert not any("description" in one for one in trimmed.values())


def test_the_manifest_lists_each_platforms_archive_of_this_version(tmp_path):
    for name in (f"{__version__}_darwin_arm64", f"{__version__}_linux_amd64", "0.0.1_linux_arm64"):
        (tmp_path / f"kubectl-rehearse_v{name}.tar.gz").write_text(name)
    path = runpy.run_path(ROOT / "packaging/krew_manifest.py")["write_manifest"](tmp_path)
    mac, linux = YAML(typ="safe").load(path)["spec"]["platforms"]
    assert mac["selector"]["matchLabels"] == {"os": "darwin", "arch": "arm64"}
    assert linux["sha256"] == hashlib.sha256(f"{__version__}_linux_amd64".encode()).hexdigest()


def test_packing_that_fails_leaves_the_last_archive(tmp_path, monkeypatch):
    monkeypatch.syspath_prepend(ROOT / "packaging")
    pack = runpy.run_path(ROOT / "packaging/build_archive.py")["_pack"]
    tree, archive = tmp_path / "tree", tmp_path / "archive.tar.gz"
    tree.mkdir()
    pack(tree, archive)
    whole = archive.read_bytes()
    (tree / "dangling").symlink_to("nowhere")
    with pytest.raises(FileNotFoundError):
        pack(tree, archive)
    assert archive.read_bytes() == whole
    assert set(tmp_path.iterdir()) == {tree, archive}
