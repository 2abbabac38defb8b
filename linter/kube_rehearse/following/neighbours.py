"""The unaffected applications that bear on the affected ones, and so must be rendered too."""

import re
from collections.abc import Iterable

from kube_rehearse.following.graph import Node
from kube_rehearse.following.mentions import mentioning, names_any
from kube_rehearse.model.objects import CRD, id_of
from kube_rehearse.model.references import made_by
from kube_rehearse.model.sources import Input
from kube_rehearse.model.values import Json
from kube_rehearse_schemas.kinds import BUILTIN_KINDS

# These have a say in other applications' writes and pods.
_GOVERNS = re.compile(
    r"""\bkind["']?: *["']?(?:Namespace|ResourceQuota|LimitRange|(?:Validating|Mutating)"""
    r"(?:AdmissionPolicy(?:Binding)?|WebhookConfiguration))\b"
).search
_GROUP = re.compile(r"""\bgroup["']?: *["']?([\w.-]+)""").findall


def neighbours_of(changes: list[tuple[Input, Input]], others: list[Node]) -> list[Node]:
    """`changes` holds each affected application's old and new objects, as far as they are known."""
    groups, names = set[str](), set[str]()
    for old, new in changes:
        before, after = ({id_of(one.body): one.body for one in its.manifests} for its in (old, new))
        groups.update(_custom_groups(body for key, body in after.items() if body != before.get(key)))
        names.update(one.name for one in {*before, *after} if _may_matter(before.get(one), after.get(one)))
        made = [{it for key, body in its.items() for it in made_by(key, body)} for its in (before, after)]
        names.update(one.name for one in made[0] ^ made[1])
    builds = [node for node in others if not node.application.charts]
    found = {
        *(
            mentioning(others, lambda text: CRD[1] in text and not groups.isdisjoint(_GROUP(text)))
            if groups
            else ()
        ),
        *mentioning(builds, _GOVERNS),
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
