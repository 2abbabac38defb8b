"""Builds the records that Helm 2's Tiller wrote: a protobuf, gzipped, in base64."""

import base64
import gzip

STATUS_CODES = {"DEPLOYED": 1, "DELETED": 2, "SUPERSEDED": 3, "FAILED": 4}
PRE_UPGRADE, TEST_SUCCESS, CRD_INSTALL = 5, 9, 11
BEFORE_HOOK_CREATION = 2


def varint(number):
    low, rest = number & 0x7F, (number % (1 << 64)) >> 7
    return bytes([low | 0x80]) + varint(rest) if rest else bytes([low])


def message(*fields):
    """Each field is its number, and an integer, text or an encoded message."""
    encoded = b""
    for number, value in fields:
        if isinstance(value, int):
            encoded += varint(number << 3) + varint(value)
        else:
            data = value.encode() if isinstance(value, str) else value
            encoded += varint(number << 3 | 2) + varint(len(data)) + data
    return encoded


def hook(name, manifest, event, weight=0):
    fields = (name, "ConfigMap", f"shop/templates/{name}.yaml", manifest, varint(event))
    return message(*enumerate(fields, 1), (7, weight), (8, varint(BEFORE_HOOK_CREATION)))


def tiller_record(revision, status, manifest, *, values="", hooks=(), name="shop", stored_in="kube-system"):
    moment = message((1, 1_500_000_000 + revision), (2, 5000))
    info = message(
        (1, message((1, STATUS_CODES[status]), (4, "Open the shop."))),
        (2, moment),
        (3, moment),
        (5, f"Step {revision}"),
    )
    chart = message(
        (1, message((1, "shop"), (4, f"0.{revision}.0"), (8, "gotpl"), (13, "1.0"))),
        (2, message((1, "templates/all.yaml"), (2, manifest))),
        (4, message((1, "colour: red\n"))),
    )
    parts = (name, info, chart, message((1, values)), manifest)
    release = message(*enumerate(parts, 1), *((6, one) for one in hooks), (7, revision), (8, "default"))
    labels = {"OWNER": "TILLER", "NAME": name, "STATUS": status, "VERSION": str(revision)}
    return {
        "apiVersion": "v1",
        "kind": "ConfigMap",
        "metadata": {"name": f"{name}.v{revision}", "namespace": stored_in, "labels": labels},
        "data": {"release": base64.b64encode(gzip.compress(release, mtime=0)).decode()},
    }
