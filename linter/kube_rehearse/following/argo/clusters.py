"""The clusters that are registered with Argo CD, and which of them an Application deploys to."""

import base64
from collections.abc import Iterable
from typing import NamedTuple

from kube_rehearse.model.objects import SECRET, annotations_of, id_of, labels_of
from kube_rehearse.model.values import Json, Unknown, dig, dig_map, dig_text

SECRET_TYPE = "argocd.argoproj.io/secret-type"
IN_CLUSTER = ""
"""As a destination: the cluster that Argo CD itself runs in."""
_OWN_SERVER = "https://kubernetes.default.svc"


class Cluster(NamedTuple):
    """The parts of a cluster Secret that are no credentials."""

    name: str
    server: str
    project: str
    labels: Json
    annotations: Json

    @property
    def is_known(self) -> bool:
        return not any(isinstance(part, Unknown) for part in (self.name, self.server))

    @property
    def is_own(self) -> bool:
        return self.server.rstrip("/") == _OWN_SERVER


OWN_CLUSTER = Cluster("in-cluster", _OWN_SERVER, "", {}, {})
"""Argo CD knows it without a Secret."""


class Clusters(NamedTuple):
    registered: tuple[Cluster, ...] = ()
    is_complete: bool = False
    """A cluster was read, so that having no cluster Secret means that there is none."""


def clusters_among(bodies: Iterable[Json], *, is_complete: bool = False) -> Clusters:
    """Of two Secrets that register one name, the later one holds."""
    found = filter(None, map(_registered_by, bodies))
    by_name = {cluster.name if cluster.is_known else number: cluster for number, cluster in enumerate(found)}
    return Clusters(tuple(by_name.values()), is_complete)


def registers_cluster(body: Json) -> bool:
    return dig_text(body, "kind").endswith("Secret") and _registered_by(body) is not None


def destination_of(application: Json, clusters: Clusters) -> str:
    """The same text for every way to name one cluster: its name where that is known, else its URL."""
    name, server = (dig_text(application, "spec", "destination", key) for key in ("name", "server"))
    server = server.rstrip("/")
    for cluster in (*clusters.registered, OWN_CLUSTER):
        if cluster.is_known and (cluster.server.rstrip("/") == server if server else cluster.name == name):
            return IN_CLUSTER if cluster.is_own else cluster.name or server
    return server or name


def _registered_by(body: Json) -> Cluster | None:
    """A cluster Secret, or the template of one in a SealedSecret or an ExternalSecret."""
    is_secret = id_of(body).group_kind == SECRET
    secret = (
        body
        if is_secret
        else dig_map(body, "spec", "template") or dig_map(body, "spec", "target", "template")
    )
    if labels_of(secret).get(SECRET_TYPE) != "cluster":
        return None
    read = _secret_value if is_secret else _template_value
    name, server, project = (read(secret, key) for key in ("name", "server", "project"))
    return Cluster(
        name,
        server,
        "" if isinstance(project, Unknown) else project,
        labels_of(secret),
        annotations_of(secret),
    )


def _secret_value(secret: Json, key: str) -> str:
    encoded = dig_text(secret, "data", key)
    if dig(secret, "stringData", key) is not None or isinstance(encoded, Unknown):
        return dig_text(secret, "stringData", key) or encoded
    try:
        return base64.b64decode(encoded).decode()
    except ValueError:
        return Unknown(key)


def _template_value(template: Json, key: str) -> str:
    value = dig_text(template, "data", key)
    return value if value and "{{" not in value else Unknown(key)
