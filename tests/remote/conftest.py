import os

import pytest

from tests.support.programs import helm_program
from tests.support.remote_servers import https_server, oci_registry
from tests.support.webhook_server import make_certificate


@pytest.fixture(scope="session")
def certificates(tmp_path_factory):
    folder = tmp_path_factory.mktemp("certificates")
    make_certificate(folder)
    return folder


@pytest.fixture
def user(certificates, monkeypatch, tmp_path):
    """Someone who trusts the certificate, and has set up nothing else."""
    for name in ("SSL_CERT_FILE", "GIT_SSL_CAINFO"):
        monkeypatch.setenv(name, str(certificates / "tls.crt"))
    for name in ("HELM_CONFIG_HOME", "DOCKER_CONFIG"):
        monkeypatch.setenv(name, str(tmp_path / "config"))
    monkeypatch.setenv("GIT_CONFIG_GLOBAL", str(tmp_path / "gitconfig"))
    monkeypatch.setenv("HELM_BIN", str(helm_program(4)))
    for name in [name for name in os.environ if name.lower().endswith("_proxy")]:
        monkeypatch.delenv(name)


@pytest.fixture(params=[3, 4], ids="helm{}".format)
def each_helm(request, user, monkeypatch):
    monkeypatch.setenv("HELM_BIN", str(helm_program(request.param)))


@pytest.fixture
def server(user, certificates, tmp_path):
    (tmp_path / "served").mkdir()
    with https_server(tmp_path / "served", certificates) as running:
        yield running


@pytest.fixture
def registry(user, certificates, tmp_path):
    (tmp_path / "registry").mkdir()
    with oci_registry(tmp_path / "registry", certificates) as url:
        yield url
