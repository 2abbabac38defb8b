"""`kubectl rehearse helm2-convert`"""

import json
import shlex
import sys
from collections.abc import Iterator
from dataclasses import replace
from typing import Annotated

import typer

from kube_rehearse.cli.options import CONNECTION_FLAGS, TARGET_FLAGS, Given, takes
from kube_rehearse.cli.outputs import print_error
from kube_rehearse.cluster.kubectl import cluster_flags
from kube_rehearse.engine.findings import aimed, find
from kube_rehearse.engine.inputs import load_input
from kube_rehearse.engine.registry import builtin_rules, renderer_named
from kube_rehearse.engine.replaying import replay
from kube_rehearse.engine.states import StateSource, open_state
from kube_rehearse.files import write_atomically
from kube_rehearse.helm2.conversion import Conversion, convert, refuse_existing, tiller_records
from kube_rehearse.model.display import count
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import CONFIG_MAP, SECRET, id_of
from kube_rehearse.model.report import Report, TargetResult
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.targets import Target
from kube_rehearse.model.values import Json
from kube_rehearse.reports.common.escaping import printable
from kube_rehearse_schemas.openapi import NEWEST

_SHARED = ("files", "chart", "values", "set_values", "applier", "snapshot", "assume_complete", "kube_version")


@takes(*(flag for flag in TARGET_FLAGS if flag.field in _SHARED), *CONNECTION_FLAGS)
def helm2_convert(
    given: Given,
    release: Annotated[str, typer.Argument(help="The Helm 2 release.")],
    out: Annotated[
        str | None, typer.Option(metavar="FILE", help="Write the records here. Without it, only list them.")
    ] = None,
    tiller_namespace: Annotated[
        str | None, typer.Option(metavar="NAME", help="Where Tiller keeps its records, if several do.")
    ] = None,
) -> None:
    """Write Helm 3 records for a Helm 2 release. Given a chart, also rehearse its first upgrade."""
    target = Given({"applier": "helm4", **given.values}).as_target()
    if not target.apply.profile.keeps_release or target.apply.profile.application_kind:
        raise CannotRunError("--applier must be helm3 or helm4")
    source = open_state(target, None)
    records = tiller_records(_stored_records(target, source.outline, release), release, tiller_namespace)
    if not records:
        raise CannotRunError(
            f"{source.outline.label} holds no Helm 2 record of release {release}. It needs a live cluster "
            "or a plain dump: kubectl get configmaps,secrets --all-namespaces -o json"
        )
    conversion = convert(records, source.outline.version or NEWEST)
    target = target._replace(
        apply=target.apply._replace(release=release, namespace=conversion.release.namespace)
    )
    if source.complete_for:
        source = open_state(target, None)
    state = source.complete_for([]) if source.complete_for else source.outline
    refuse_existing(conversion, state)
    report = _first_upgrade(target, source, conversion) if target.input.chart or target.input.files else None
    if out:
        items = [revision.secret for revision in conversion.revisions]
        text = json.dumps({"apiVersion": "v1", "kind": "List", "items": items}, indent=2)
        write_atomically(out, f"{text}\n".encode(), private=True)
    print(*map(printable, _summary(conversion, state, out, _flags(target, state))), sep="\n")
    if report:
        sys.stdout.write(
            "\nThe first upgrade, once the records are created:\n" + renderer_named("text")(report)
        )
        for failure in report.failures:
            print_error(failure)
        raise typer.Exit(report.exit_status)


def _flags(target: Target, state: ClusterState) -> tuple[str, ...]:
    """Printed commands must reach the cluster that was read: one of them deletes Tiller's records."""
    return cluster_flags(target.state.connection) if state.basis is Basis.LIVE else ()


def _stored_records(target: Target, state: ClusterState, release: str) -> list[Json]:
    if state.basis is Basis.LIVE:
        from kube_rehearse.cluster.live import connect

        return connect(target.state.connection).read_tiller_records(release)
    return [*state.of_kind(CONFIG_MAP).values(), *state.of_kind(SECRET).values()]


def _first_upgrade(target: Target, source: StateSource, conversion: Conversion) -> Report:
    records = conversion.records()

    def converted(state: ClusterState) -> ClusterState:
        return replace(state, releases=[*state.releases, *records])

    loaded = load_input(target.input, target.apply, None, converted(source.outline))
    if not loaded.manifests and not loaded.problems:
        raise CannotRunError("the input holds no Kubernetes objects")
    bodies = [*(m.body for m in loaded.manifests), *(body for record in records for body in record.objects)]
    state = source.complete_for(bodies) if source.complete_for else source.outline
    rehearsal, rules = replay(loaded, target.apply, converted(state)), builtin_rules()
    rehearsal.cluster_flags = _flags(target, state)
    findings, crashes = find(rehearsal, rules.values())
    result = TargetResult(None, rehearsal, findings, target.apply.profile.on_failure)
    return Report([result], rules, crashes)


def _summary(
    conversion: Conversion, state: ClusterState, out: str | None, flags: tuple[str, ...]
) -> Iterator[str]:
    records = f"{count(len(conversion.revisions), 'record')} for release {conversion.release}"
    yield f"Wrote {records} to {out}:" if out else f"Dry run: --out FILE would write {records}:"
    for revision in conversion.revisions:
        yield f"  {id_of(revision.secret)} ({revision.status}), from {revision.source}"
        yield from (f"    {note}" for note in revision.notes)
    if state.version is None:
        yield "The server's version is not known (--kube-version), so {}.{} is assumed.".format(*NEWEST)
    if not state.releases_known:
        yield "Not checked: whether Helm 3 has these revisions already (kubectl create would refuse them)."
    if out:
        yield ""
        yield "Create them, which touches no workload. Then delete the file: it holds the release's values."
        yield f"  {shlex.join(['kubectl', *flags, 'create', f'--filename={out}'])}"
    yield ""
    yield "Clean up only once Helm 3 has upgraded the release. There is then no way back to Helm 2."
    yield from (f"  {aimed(command, flags)}" for command in conversion.clean_up_commands())
