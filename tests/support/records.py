"""Release records, encoded as Helm and Tiller encode them."""

import gzip
import json
from base64 import b64encode

from tests.support.tiller import message

STATUS_CODES = {"DEPLOYED": 1, "DELETED": 2, "SUPERSEDED": 3, "PENDING_UPGRADE": 7}


def stored(kind, name, namespace, labels, payload):
    text = b64encode(payload)
    return {
        "apiVersion": "v1",
        "kind": kind,
        "metadata": {"name": name, "namespace": namespace, "labels": labels},
        "data": {"release": (b64encode(text) if kind == "Secret" else text).decode()},
    }


def helm_record(revision=1, status="deployed", manifest="", *, kind="Secret", payload=None, **fields):
    release = {
        "name": "shop",
        "namespace": "default",
        "version": revision,
        "info": {"status": status},
        "chart": {"metadata": {"name": "web", "version": "1.2.3"}},
        "manifest": manifest,
        **fields,
    }
    labels = {"owner": "helm", "name": "shop", "status": status, "version": str(revision)}
    payload = gzip.compress(json.dumps(release).encode(), mtime=0) if payload is None else payload
    return stored(kind, f"sh.helm.release.v1.shop.v{revision}", "default", labels, payload)


def tiller_record(revision=1, status="DEPLOYED", manifest="", *, kind="ConfigMap", values="", hook=None):
    release = message(
        (1, "old"),
        (2, message((1, message((1, STATUS_CODES[status]))))),
        (3, message((1, message((1, "db"), (4, "0.9.0"))), (2, message((1, "templates/a"), (2, b"\xff"))))),
        (4, message((1, values))),
        (5, manifest),
        *([(6, hook)] if hook else []),
        (7, revision),
        (8, "shop"),
    )
    labels = {"OWNER": "TILLER", "NAME": "old", "STATUS": status, "VERSION": str(revision)}
    return stored(kind, f"old.v{revision}", "kube-system", labels, gzip.compress(release, mtime=0))
