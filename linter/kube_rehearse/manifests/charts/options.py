"""The request that `--chart` and the flags beside it make."""

from pathlib import Path

from kube_rehearse.manifests.charts.references import is_remote
from kube_rehearse.manifests.charts.request import ChartRequest, Reuse
from kube_rehearse.manifests.charts.values import read_values
from kube_rehearse.manifests.files import is_pipe
from kube_rehearse.model.appliers import ARGO_APPLICATION
from kube_rehearse.model.helm import release_of
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.targets import ApplyOptions, InputOptions
from kube_rehearse.remote.store import ChartReference, Store
from kube_rehearse.remote.urls import without_credentials


def request_of(options: InputOptions, apply: ApplyOptions, state: ClusterState, store: Store) -> ChartRequest:
    families = {
        "set-json": options.set_json,
        "set": options.set_values,
        "set-string": options.set_string,
        "set-file": options.set_file,
        "set-literal": options.set_literal,
    }
    settings = tuple((flag, setting) for flag, given in families.items() for setting in given)
    chart = options.chart or "."
    return ChartRequest(
        chart=store.chart(remote_reference(options)).archive if is_remote(options) else Path(chart),
        label=without_credentials(chart),
        release=release_of(apply, state),
        values=tuple(map(read_values, options.values)),
        settings=settings,
        reuse=_reuse(options),
        include_crds=not apply.skip_crds,
        plain_template=apply.profile.application_kind == ARGO_APPLICATION,
        skip_schema_validation=options.skip_schema_validation,
        post_renderer=(options.post_renderer, *options.post_renderer_args) if options.post_renderer else (),
        may_leave_repository=True,
        # A deploy line's `--set` is where a pipeline puts its secrets.
        cacheable=not (options.no_cache or settings or any(map(is_pipe, options.values))),
    )


def remote_reference(options: InputOptions) -> ChartReference:
    chart, version = options.chart or "", options.chart_version or (">0.0.0-0" if options.devel else "")
    if options.chart_repo:
        return ChartReference(options.chart_repo, chart, version)
    repository, _, name = chart.rpartition("/")
    if chart.startswith("oci://"):
        name, _, digest = name.partition("@")
        name, _, tag = name.partition(":")
        return ChartReference(repository, name, tag or version, digest)
    # The URL of an archive is its own repository, and Helm's own spelling of a repository's name is `@name`.
    return ChartReference(chart, "") if "://" in chart else ChartReference(f"@{repository}", name, version)


def _reuse(options: InputOptions) -> Reuse:
    if options.reset_values:
        return "reset"
    if options.reuse_values:
        return "reuse"
    return "reset-then-reuse" if options.reset_then_reuse_values else "reuse-if-none-given"
