"""The unaffected applications that bear on the affected ones, and so must be rendered too."""

import json
import re
from collections.abc import Iterable
from typing import NamedTuple

from kube_rehearse.following.graph import Node
from kube_rehearse.following.mentions import mentioning, names_any
from kube_rehearse.model.objects import CRD, id_of
from kube_rehearse.model.references import made_by
from kube_rehearse.model.sources import Input
from kube_rehearse.model.values import Json
from kube_rehearse_schemas.kinds import BUILTIN_KINDS

_KIND = r"""kind["']?: *["']?(?:%s)\b"""
_GOVERNS_CLUSTER = re.compile(
    _KIND % "(?:Validating|Mutating)(?:AdmissionPolicy(?:Binding)?|WebhookConfiguration)"
).search
_GOVERNS_NAMESPACE = re.compile(_KIND % "Namespace|ResourceQuota|LimitRange").search
_GROUP = re.compile(r"""\bgroup["']?: *["']?([\w.-]+)""").findall


class Change(NamedTuple):
    """An affected application's old and new objects, as far as they are known."""

    node: Node
    old: Input
    new: Input


def neighbours_of(changes: list[Change], others: list[Node]) -> list[Node]:
    """Those that define a CRD for the changed objects, have a say in admitting them, or name them."""
    groups, names, namespaces = set[str](), set[str](), set[str]()
    for node, old, new in changes:
        before, after = ({id_of(one.body): one.body for one in its.manifests} for its in (old, new))
        written = {key: body for key, body in after.items() if body != before.get(key)}
        groups.update(_custom_groups(written.values()))
        namespaces.update(key.namespace or node.default_namespace for key in written)
        names.update(one.name for one in {*before, *after} if _may_matter(before.get(one), after.get(one)))
        made = [{it for key, body in its.items() for it in made_by(key, body)} for its in (before, after)]
        names.update(one.name for one in made[0] ^ made[1])
    builds = [node for node in others if not node.application.charts]
    of_namespaces = mentioning(builds, _GOVERNS_NAMESPACE) if namespaces else []
    in_namespace = names_any(frozenset(namespaces))
    found = {
        *(
            mentioning(others, lambda text: CRD[1] in text and not groups.isdisjoint(_GROUP(text)))
            if groups
            else ()
        ),
        *mentioning(builds, _GOVERNS_CLUSTER),
        *mentioning(of_namespaces, in_namespace),
        *(node for node in of_namespaces if in_namespace(json.dumps(node.manifest.body.get("spec")))),
        *(mentioning(others, names_any(frozenset(names)), in_charts=False) if names else ()),
    }
    return [node for node in others if node in found]


def _custom_groups(bodies: Iterable[Json]) -> set[str]:
    return {
        id_of(body).group for body in bodies if (body["apiVersion"], body["kind"]) not in BUILTIN_KINDS
    } - {""}


def _may_matter(old: Json | None, new: Json | None) -> bool:
    """Another application may define it too, or refer to it, its keys or its ports."""
    if old is None or new is None:
        return True
    fields = ("data", "stringData", "spec") if new["kind"] in ("ConfigMap", "Secret", "Service") else ()
    return any(old.get(field) != new.get(field) for field in fields)
