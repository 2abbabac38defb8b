"""The stages in words, as a Mermaid graph and as Argo CD waves. Each view is a series of lines."""

import re
from collections.abc import Iterator, Sequence

from kube_rehearse.model.commands import kubectl
from kube_rehearse.model.display import count, some
from kube_rehearse.model.objects import CRD
from kube_rehearse.model.paths import format_path
from kube_rehearse.model.refusals import Force
from kube_rehearse.staging.folder import holds_secrets
from kube_rehearse.staging.graph import Edge
from kube_rehearse.staging.plan import Plan, Stage

_MOST_NAMED = 6
_NOT_PLAIN_IN_MERMAID = re.compile(r"[^A-Za-z0-9 ./,()-]")


def summary(plan: Plan) -> Iterator[str]:
    for stage in plan.stages:
        yield from (f"  wait until {wait}" for wait in _waits(stage))
        private = ", private as it holds Secrets" if holds_secrets(stage) else ""
        size = count(len(stage.objects), "object")
        yield f"{stage.file} ({size}{private}): {some(stage.objects, _MOST_NAMED)}"


def mermaid(plan: Plan) -> Iterator[str]:
    yield "```mermaid"
    yield "flowchart TD"
    for number, stage in enumerate(plan.stages, 1):
        yield f"  stage{number}[{_label([stage.file, *_first_few([str(node) for node in stage.objects])])}]"
        if number > 1:
            waits = f"|{_label(_first_few(_waits(stage)))}|" if stage.waits else ""
            yield f"  stage{number - 1} -->{waits} stage{number}"
    yield "```"


def waves(plan: Plan) -> Iterator[str]:
    yield "Argo CD waves (annotation argocd.argoproj.io/sync-wave; Argo CD waits for health between them):"
    yield '  "0", the default: all that is not named below' if plan.stages[1:] else '  "0", the default: all'
    for wave, stage in enumerate(plan.stages[1:], 1):
        yield from (f'  "{wave}": {node}' for node in stage.objects)
    for crd in (node.id for stage in plan.stages for node in stage.objects if node.interim):
        yield f"  A sync writes {crd} only once: add its new version in an earlier sync."


def remaining_refusals(plan: Plan) -> Iterator[str]:
    for step, refusal in plan.refusals:
        clause = f"{step.id}: " + f"{format_path(refusal.path)} {refusal.message}".lstrip()
        clause += f" ({refusal.culprit})" if refusal.culprit else ""
        is_certain = refusal.force is Force.CERTAIN
        yield f"  refused: {clause}" if is_certain else f"  at risk: {clause}; {refusal.caveat}"


def cycle(edges: list[Edge], cluster_flags: Sequence[str]) -> Iterator[str]:
    yield "No order will do, as these wait for each other:"
    for edge in edges:
        awaited = f"until {edge.first} {edge.wait}" if edge.wait else f"for {edge.first}"
        yield f"  {edge.then} waits {awaited}: {edge.why}"
    held, webhook = next(((edge.then, edge.webhook) for edge in edges if edge.webhook), (edges[0].then, None))
    if webhook is None:
        yield f"Break it by applying {held} on its own first."
    elif webhook.group_kind == CRD:
        yield f"Break it at {webhook}: write {held} in the storage version, which needs no conversion."
    else:
        yield f"Break it at {webhook}: leave its backend out with a namespaceSelector or objectSelector."
        yield "Or delete it and run `order` again; until it is back, what it checks goes unchecked:"
        yield f"  {kubectl('delete', webhook, *cluster_flags)}"


def _waits(stage: Stage) -> list[str]:
    return [f"{node.id} {until}" for node, until in stage.waits.items()]


def _first_few(lines: list[str]) -> list[str]:
    more = len(lines) - _MOST_NAMED
    return lines[:_MOST_NAMED] + ([f"and {more} more"] if more > 0 else [])


def _label(lines: list[str]) -> str:
    escaped = (_NOT_PLAIN_IN_MERMAID.sub(lambda found: f"#{ord(found[0])};", line) for line in lines)
    return f'"{"<br>".join(escaped)}"'
