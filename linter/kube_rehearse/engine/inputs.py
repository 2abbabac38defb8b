"""Gets a target's manifests, by whichever way they are made."""

from collections.abc import Callable

from kube_rehearse.manifests.load import load
from kube_rehearse.manifests.schema_catalog import SchemaCatalog, is_catalog
from kube_rehearse.model.appliers import ARGO_APPLICATION, FLUX_KUSTOMIZATION
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import CRD, Resource, id_of
from kube_rehearse.model.sources import Input
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.targets import ApplyOptions, InputOptions
from kube_rehearse.model.values import Json


def load_input(
    options: InputOptions, apply: ApplyOptions, application: Json | None, cluster: ClusterState
) -> Input:
    """`cluster` need hold only the server's version and APIs, which a chart is rendered for."""
    kind = apply.profile.application_kind
    if not options.chart and kind not in (FLUX_KUSTOMIZATION, ARGO_APPLICATION):
        return load(options, apply.profile.dialect)
    from kube_rehearse.manifests.gitops import given_input

    if options.chart:
        from kube_rehearse.manifests.charts.render import render_chart

        if application and kind == ARGO_APPLICATION:
            rendered = render_chart(options, given_input.release_for_argo(apply, application), cluster)
            return given_input.with_unapplied_settings(rendered, application)
        return render_chart(options, apply, cluster)
    if kind == FLUX_KUSTOMIZATION:
        return given_input.load_for_flux(options, application)
    return given_input.load_for_argo(options, application, cluster)


def load_application(options: InputOptions, apply: ApplyOptions) -> Json | None:
    if options.application is None:
        return None
    from kube_rehearse.manifests.gitops.applications import APPLICATION_KINDS, applications_at

    kind = APPLICATION_KINDS.get(apply.applier)
    if kind is None:
        raise CannotRunError("--application needs --applier argocd or flux")
    found = [one.body for one in applications_at(options.application, apply.applier)]
    if apply.release and len(found) > 1:
        found = [body for body in found if id_of(body).name == apply.release]
    if len(found) != 1:
        choose = "; name one with --release" if found else ""
        raise CannotRunError(f"{options.application}: expected one {kind[1]}, found {len(found)}{choose}")
    return found[0]


def schema_catalog(options: InputOptions) -> Callable[[Resource], Json | None] | None:
    folders = list(filter(is_catalog, options.crds))
    return SchemaCatalog(folders).crd_for if folders else None


def load_crds(options: InputOptions) -> list[Json]:
    files = tuple(path for path in options.crds if not is_catalog(path))
    loaded = load(InputOptions(files=files, recursive=True), "kubectl")
    for problem in loaded.problems:
        if problem.rule == "parse-error" and problem.severity is Severity.ERROR:
            raise CannotRunError(str(problem))
    return [manifest.body for manifest in loaded.manifests if id_of(manifest.body).group_kind == CRD]
