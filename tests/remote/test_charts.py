import hashlib
import json
import os
import stat
from concurrent.futures import ThreadPoolExecutor

import pytest

from kube_rehearse.cache import cache_folder
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.store import ChartReference, Store
from tests.support.charts import archive, described, holding, run_helm, write
from tests.support.cli import rehearse
from tests.support.remote_servers import PASSWORD, USER

pytestmark = pytest.mark.real


def packed(version, **more):
    files = {"web/Chart.yaml": described("web", version), "web/templates/a.yaml": holding(a=".Chart.Version")}
    return archive(files | more)


def publish(server, *versions, at="charts"):
    folder = server.folder / at
    folder.mkdir(exist_ok=True)
    for version in versions:
        (folder / f"web-{version}.tgz").write_bytes(packed(version))
    run_helm("repo", "index", folder)
    return f"{server.url}/{at}"


def push(registry, folder, *versions):
    for version in versions:
        (folder / "web.tgz").write_bytes(packed(version))
        run_helm("push", folder / "web.tgz", f"{registry}/charts")
    return f"{registry}/charts"


def online(*reference):
    return Store(allow_remote=True).chart(ChartReference(*reference))


def offline(*reference):
    return Store().chart(ChartReference(*reference))


def downloaded():
    return sorted(path.name for path in cache_folder("downloads").glob("*") if path.is_dir())


def test_a_chart_is_downloaded_only_when_allowed_and_then_serves_offline(server):
    url = publish(server, "1.0.0", "1.1.0", "2.0.0")
    with pytest.raises(UnavailableError, match=r"not in the cache.*kubectl rehearse pull"):
        offline(url, "web", "1.x")
    assert server.requests == []
    chart = online(url, "web", "1.x")
    assert (chart.version, chart.archive.read_bytes()) == (
        "1.1.0",
        (server.folder / "charts/web-1.1.0.tgz").read_bytes(),
    )
    server.requests.clear()
    assert (
        offline(f"{url}/", "web", "1.x")
        == offline(url, "web", "1.1.0")
        == online(url, "web", "1.1.0")
        == chart
    )
    assert server.requests == []
    assert stat.S_IMODE(cache_folder().stat().st_mode) == 0o700
    # What happens to be cached does not tell what another range means.
    with pytest.raises(UnavailableError):
        offline(url, "web", "*")


def test_a_range_is_resolved_once_in_a_run_and_again_in_the_next(server):
    url, store = publish(server, "1.0.0", "0.9.0"), Store(allow_remote=True)
    assert store.chart(ChartReference(url, "web", "^1")).version == "1.0.0"
    publish(server, "1.1.0")
    assert store.chart(ChartReference(url, "web", "^1")).version == "1.0.0"
    store.chart(ChartReference(url, "web", "0.9.0"))
    assert server.requests.count("/charts/index.yaml") == 1
    assert online(url, "web", "^1").version == offline(url, "web", "^1").version == "1.1.0"


def test_a_failed_download_says_why_and_leaves_nothing(server):
    url = publish(server, "1.0.0")
    for reference, reason in {
        (url, "web", "3.0.0"): "does not have it",
        (f"{url}/x", "web"): "does not have it",
    }.items():
        with pytest.raises(UnavailableError, match=reason):
            online(*reference)
    server.cuts_off = lambda body: body.startswith(b"\x1f\x8b")
    with pytest.raises(UnavailableError, match="cut off"):
        online(url, "web", "1.0.0")
    server.cuts_off = lambda body: False
    (server.folder / "charts/web-1.0.0.tgz").write_bytes(packed("1.0.0", **{"web/more": ""}))
    with pytest.raises(UnavailableError, match="digest"):
        online(url, "web", "1.0.0")
    assert downloaded() == []
    assert online(publish(server, "1.0.0"), "web", "1.0.0").version == "1.0.0"


@pytest.mark.parametrize("path", ["web/../../../../escaped", "web/charts/../../../escaped"])
def test_an_archive_cannot_write_outside_its_folder(server, tmp_path, path):
    data = packed("1.0.0", **{path: "x"})
    (server.folder / "web.tgz").write_bytes(data)
    entry = {
        "name": "web",
        "version": "1.0.0",
        "urls": ["web.tgz"],
        "digest": hashlib.sha256(data).hexdigest(),
    }
    (server.folder / "index.yaml").write_text(json.dumps({"apiVersion": "v1", "entries": {"web": [entry]}}))
    with pytest.raises(UnavailableError, match="cannot fetch or read"):
        online(server.url, "web", "1.0.0")
    assert "/web.tgz" in server.requests
    assert (downloaded(), list(tmp_path.parent.rglob("escaped"))) == ([], [])


def test_runs_at_once_leave_one_whole_download(server):
    url = publish(server, "1.0.0")
    with ThreadPoolExecutor(3) as pool:
        charts = set(pool.map(lambda _: online(url, "web", "1.x"), range(3)))
    assert charts == {offline(url, "web", "1.0.0")}
    assert len(downloaded()) == 1


def test_a_download_that_is_long_unused_is_removed(server):
    url = publish(server, "1.0.0", "2.0.0")
    os.utime(online(url, "web", "1.0.0").archive.parent, (0, 0))
    assert [online(url, "web", "2.0.0").archive.parent.name] == downloaded()
    with pytest.raises(UnavailableError, match="not in the cache"):
        offline(url, "web", "1.0.0")


def test_the_users_own_login_is_used_and_appears_nowhere(server, tmp_path):
    url = publish(server, "1.0.0", at="private")
    with pytest.raises(UnavailableError, match="access is denied"):
        online(url, "web", "1.0.0")
    with_login = url.replace("://", f"://{USER}:{PASSWORD}@")
    results = [
        rehearse("--chart=web", f"--repo={repository}", version, "--offline", "--allow-remote", "-ojson")
        for repository, version in ((with_login, "--version=9.0.0"), (with_login, "--version=1.0.0"))
    ]
    results.append(
        rehearse(
            "--chart", f"{with_login}/web-1.0.0.tgz?t={PASSWORD}", "--offline", "--allow-remote", "-ojson"
        )
    )
    run_helm("repo", "add", "mine", url, f"--username={USER}", f"--password={PASSWORD}")
    results.append(rehearse("--chart=mine/web", "--offline", "--allow-remote", "-ojson"))
    assert [result.status for result in results] == [2, 0, 0, 0]
    kept = [path.read_text(errors="replace") for path in cache_folder().rglob("*") if path.is_file()]
    assert PASSWORD not in str((results, kept, list(cache_folder().rglob("*"))))


@pytest.mark.parametrize("scheme", ["http", "file", "git+https", "s3"])
def test_other_schemes_are_not_fetched(server, scheme):
    url = publish(server, "1.0.0").replace("https", scheme)
    with pytest.raises(UnavailableError, match="not an https or oci address"):
        online(url, "web")
    assert server.requests == []


def test_an_index_cannot_run_a_downloader_plugin(each_helm, server, tmp_path, monkeypatch):
    plugin = {"name": "own", "version": "1.0.0", "downloaders": [{"command": "run", "protocols": ["own"]}]}
    folder = write(
        tmp_path / "plugins/own", {"plugin.yaml": json.dumps(plugin), "run": f"#!/bin/sh\n>{tmp_path}/ran"}
    )
    (folder / "run").chmod(0o755)
    monkeypatch.setenv("HELM_PLUGINS", str(folder.parent))
    entry = {"name": "web", "version": "1.0.0", "urls": ["own://web/web.tgz"]}
    (server.folder / "index.yaml").write_text(json.dumps({"apiVersion": "v1", "entries": {"web": [entry]}}))
    with pytest.raises(UnavailableError):
        online(server.url, "web")
    assert not (tmp_path / "ran").exists()
    with pytest.raises(AssertionError):
        run_helm("show", "chart", "web", f"--repo={server.url}")
    assert (tmp_path / "ran").exists()


def test_a_registry_serves_tags_ranges_and_digests(each_helm, registry, tmp_path):
    url = push(registry, tmp_path, "1.0.0", "1.1.0+build", "2.0.0")
    exact = online(url, "web", "1.0.0")
    assert online(url, "web", "", exact.digest) == online(url, "web", "2.0.0", exact.digest) == exact
    assert [online(url, "web", one).version for one in ("^1", "1.1.0_build", "")] == [
        *["1.1.0+build"] * 2,
        "2.0.0",
    ]
    with pytest.raises(UnavailableError, match="does not have it"):
        online(url, "web", "", "sha256:" + "0" * 64)
    assert rehearse(f"--chart={url}/web", "--version=1.0.0", "--offline").status == 0


def test_a_blob_that_does_not_match_its_digest_is_refused(registry, tmp_path):
    url = push(registry, tmp_path, "1.0.0")
    data = (tmp_path / "web.tgz").read_bytes()
    (blob,) = (path for path in (tmp_path / "registry").rglob("data") if path.read_bytes() == data)
    blob.write_bytes(data[:4] + b"\1\2\3\4" + data[8:])  # Only gzip's time stamp.
    with pytest.raises(UnavailableError, match="digest"):
        online(url, "web", "1.0.0")
    assert downloaded() == []


def test_dependencies_are_downloaded_and_the_chart_is_left_as_it_is(server, tmp_path):
    url = publish(server, "1.0.0", "1.1.0")
    files = {
        "Chart.yaml": described("shop", "1.0.0", ("web", "1.x", url)),
        "Chart.lock": "dependencies: [{name: web, version: 1.0.0}]",
    }
    chart = write(tmp_path / "shop", files)
    refused = rehearse("--chart", chart, "--offline")
    assert (refused.status, "helm dependency build" in refused.err) == (2, True)
    for flags in (["--allow-remote"], []):
        assert len(rehearse("--chart", chart, "--offline", "-ojson", *flags).report["plan"]) == 1
    assert server.requests == ["/charts/index.yaml", "/charts/web-1.0.0.tgz"]
    assert sorted(path.name for path in chart.iterdir()) == sorted(files)


def test_a_values_schema_is_not_fetched(each_helm, server, tmp_path):
    schema = json.dumps({"$ref": f"{server.url}/schema.json"})
    subchart = archive({"web/Chart.yaml": described("web"), "web/values.schema.json": schema})
    files = {
        "values.schema.json": "\ufeff" + schema,
        "charts/web.tgz": subchart,
        "templates/a.yaml": holding(a="1"),
    }
    report = rehearse("--chart", write(tmp_path / "shop", files), "--offline", "-ojson").report
    assert "values schema" in str(report)
    assert server.requests == []
