"""`kubectl rehearse snapshot`"""

import sys
from typing import Annotated

import typer

from kube_rehearse.cli.options import (
    APPLY_FLAGS,
    CONFIG_FLAG,
    CONNECTION_FLAGS,
    INPUT_FLAGS,
    Flag,
    Given,
    takes,
)
from kube_rehearse.model.display import count, some
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.targets import StateOptions, Target
from kube_rehearse.progress import progress_line, show_progress
from kube_rehearse.reports.common.escaping import printable

_SHAPE_THE_READ = ("applier", "server_side", "release", "prune", "prune_allowlist", "applyset")


@takes(
    *INPUT_FLAGS,
    *(flag for flag in APPLY_FLAGS if flag.field in _SHAPE_THE_READ),
    *CONNECTION_FLAGS,
    CONFIG_FLAG,
    Flag("targets", "--target", list[str], "Only what this target or cluster needs.", "NAME"),
)
def snapshot(
    given: Given,
    file: Annotated[str, typer.Argument(metavar="FILE", help="Where to write; gzipped if it ends in .gz.")],
    namespaces: Annotated[
        list[str] | None,
        typer.Option(
            "-n",
            "--namespace",
            metavar="NAME",
            help="Only this namespace; may be repeated. With manifests: that of objects that name none.",
        ),
    ] = None,
    keep_checksums: Annotated[
        bool, typer.Option("--keep-checksums", help="Keep annotations such as checksum/secret.")
    ] = False,
) -> None:
    """Save the cluster without Secret values: all of it, some namespaces, or what the input needs."""
    from kube_rehearse.cluster.snapshots import write_state

    with progress_line():
        state = _read(given, [name for listed in namespaces or () for name in listed.split(",") if name])
        refusals = _refusals(state)
        if refusals and not any(state.kinds.values()):
            raise CannotRunError(f"nothing could be read from {state.label}: {some(refusals, 3)}")
        show_progress(f"Writing {file}")
        write_state(state, file, keep_checksums=keep_checksums)
    objects = sum(map(len, state.kinds.values()))
    print(f"Wrote {count(objects, 'object')} from {state.label} to {file}.", file=sys.stderr)
    if refusals:
        print(f"warning: some objects stay unknown: {some(refusals, 3)}", file=sys.stderr)


def _read(given: Given, namespaces: list[str]) -> ClusterState:
    if not given.values.keys() & {"targets", "roots"}:
        return _read_for_target(_against_the_cluster(given.as_target()), namespaces)
    job = given.job(may_follow=True)[1]
    if namespaces or len(given.values.get("targets", ())) > 1 or (job.targets and job.clusters):
        raise CannotRunError("a snapshot is of one cluster: give one --target or --root, and no -n beside it")
    if not job.clusters:
        if job.unreported:
            raise CannotRunError(
                "that target comes after others; take a snapshot of their namespaces with -n"
            )
        return _read_for_target(_against_the_cluster(job.targets[0]), [])
    from kube_rehearse.engine.cluster_snapshot import read_for_cluster

    state, unrendered = read_for_cluster(
        job._replace(clusters=tuple(map(_against_the_cluster, job.clusters)))
    )
    for cause in unrendered:
        print(printable(f"warning: the snapshot may lack the objects of {cause}"), file=sys.stderr)
    return state


def _against_the_cluster(target: Target) -> Target:
    """Whatever the config file compares it with, which is often the snapshot that is being written."""
    from kube_rehearse.cluster.live import has_kubeconfig

    if not has_kubeconfig(target.state.connection):
        raise CannotRunError("there is no kubeconfig, and so no cluster to take a snapshot of")
    state = StateOptions(connection=target.state.connection)
    return target._replace(input=target.input._replace(crds=()), state=state)


def _read_for_target(target: Target, namespaces: list[str]) -> ClusterState:
    from kube_rehearse.cluster.live import connect
    from kube_rehearse.engine.inputs import load_application, load_input
    from kube_rehearse.engine.registry import applier_named

    live = connect(target.state.connection)
    if not target.input.is_given:
        return live.read_all(namespaces)
    if len(namespaces) > 1:
        raise CannotRunError("with manifests, -n is their default namespace: give only one")
    apply = target.apply._replace(namespace=next(iter(namespaces), target.apply.namespace))
    applier_named(apply.applier)
    application = load_application(target.input, apply)
    loaded = load_input(target.input, apply, application, live.discover())
    for problem in loaded.problems:
        if problem.rule == "parse-error":
            raise CannotRunError(str(problem))
    if not loaded.manifests:
        raise CannotRunError("the input holds no Kubernetes objects")
    return live.read_for([manifest.body for manifest in loaded.manifests], apply, application)


def _refusals(state: ClusterState) -> list[str]:
    from kube_rehearse.cluster.whole_cluster import BY_DESIGN

    failed = (f"{scope.kind}: {refusal.message}" for scope, refusal in state.failures.items())
    return list(dict.fromkeys([*failed, *(why for why in state.gaps.values() if why not in BY_DESIGN)]))
