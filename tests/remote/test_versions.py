from itertools import product

import pytest

from kube_rehearse.manifests.charts.go_templates import evaluate
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.store import ChartReference, Store
from kube_rehearse.remote.urls import without_credentials
from kube_rehearse.remote.versions import best_match

OPERATORS = ["", "=", "!=", ">", ">= ", "<", "<=", "~", "~>", "^"]
OPERANDS = [
    "*",
    "0",
    "0.0",
    "0.0.0",
    "0.0.3",
    "0.2",
    "0.2.3",
    "1",
    "1.x",
    "1.2",
    "v1.2.X",
    "1.2.3",
    "1.2.3-rc.2",
]
COMPOUND = [">=1.2, <2", ">1 <3 || 0.2.x", "1.2 - 2.0.0", "0.2.3 - 1.2", ">=1.2.3-0 <2.0.0", ">0.0.0-0"]
VERSIONS = [
    *("0.0.0", "0.0.3", "0.0.4", "0.1.3", "0.2.0", "0.2.3", "0.2.9", "0.3.0", "1.0.0", "1.2.0", "v1.2.3"),
    *("1.2.3+build", "1.2.3-rc.1", "1.2.3-rc.10", "1.2.3-rc.a", "1.2.9", "1.3.0", "1.3.0-rc", "2.0.0", "2.1"),
]


@pytest.mark.real
def test_ranges_mean_what_they_do_to_helm(user):
    ranges = [*map("".join, product(OPERATORS, OPERANDS)), *COMPOUND]
    template = "{{ range .versions }}{{ if semverCompare $.range . }}{{ . }} {{ end }}{{ end }}"
    results = evaluate([(template, {"range": one, "versions": VERSIONS}) for one in ranges])
    ours = {one: [version for version in VERSIONS if best_match(one, [version])] for one in ranges}
    assert ours == {one: result.split() for one, result in zip(ranges, results, strict=True)}


def test_the_archives_folder_stands_for_every_repository(tmp_path):
    for name in ("app-1.9.0", "app-1.10.0", "app-2.0.0-rc.1", "app-template-4.0.1", "cert-v1.2.3"):
        (tmp_path / f"{name}.tgz").touch()

    def found(name, wanted):
        return Store(tmp_path).chart(ChartReference("oci://registry.example", name, wanted)).archive.stem

    assert [found("app", one) for one in ("", "1.9.0", ">=1.0.0-0")] == [
        "app-1.10.0",
        "app-1.9.0",
        "app-2.0.0-rc.1",
    ]
    assert found("cert", "1.2.3") == "cert-v1.2.3"
    for wanted in ("4.x", "not a range"):
        with pytest.raises(UnavailableError, match="--chart-archives"):
            found("app", wanted)
    with pytest.raises(CannotRunError, match="no such directory"):
        Store(tmp_path / "gone")


@pytest.mark.parametrize(
    ("url", "shown"),
    [
        ("https://token@host/a.git?private_token=x", "https://host/a.git"),
        ("https://me:p@s/s@host/a", "https://host/a"),
        ("oci://me:x@host/a@sha256:00", "oci://host/a@sha256:00"),
        ("oci://host/a@sha256:00", "oci://host/a@sha256:00"),
        ("me:x@host/a", "host/a"),
        ("git@host:org/a.git", "git@host:org/a.git"),
    ],
)
def test_an_address_is_shown_without_its_credentials(url, shown):
    assert without_credentials(url) == shown
