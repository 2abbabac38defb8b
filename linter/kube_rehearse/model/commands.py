"""Printed kubectl commands."""

import shlex

from kube_rehearse.model.objects import ObjectId


def kubectl(verb: str, object_id: ObjectId, *arguments: str) -> str:
    kind = ".".join(filter(None, (object_id.kind.lower(), object_id.group)))
    return kubectl_in(object_id.namespace, verb, f"{kind}/{object_id.name}", *arguments)


def kubectl_in(namespace: str | None, verb: str, *arguments: str) -> str:
    return shlex.join(
        ["kubectl", *verb.split(), *([f"--namespace={namespace}"] if namespace else []), *arguments]
    )
