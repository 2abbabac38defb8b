"""Printed commands that name one object."""

import shlex

from kube_rehearse.model.objects import ObjectId


def kubectl(verb: str, object_id: ObjectId, *arguments: str) -> str:
    kind = ".".join(filter(None, (object_id.kind.lower(), object_id.group)))
    namespace = [f"--namespace={object_id.namespace}"] if object_id.namespace else []
    return shlex.join(["kubectl", *verb.split(), *namespace, f"{kind}/{object_id.name}", *arguments])
