"""What Argo CD's repo server makes of an Application. Threads may render at once."""

from pathlib import Path
from typing import NamedTuple

from kube_rehearse.following.argo.helm_values import HelmValues
from kube_rehearse.following.argo.paths import Repositories
from kube_rehearse.following.argo.sources import OCI, Checkout, Source, all_sources, checked_out, root_of
from kube_rehearse.manifests.charts.render import render
from kube_rehearse.manifests.charts.request import ChartRequest
from kube_rehearse.manifests.gitops.argo.build import build_argo
from kube_rehearse.manifests.kustomize.failures import BuildError
from kube_rehearse.model.helm import Release
from kube_rehearse.model.objects import ObjectId, id_of
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import dig_list, dig_map, dig_text
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.store import Store


class RepoServer(NamedTuple):
    repositories: Repositories
    store: Store
    state: ClusterState
    """The destination cluster, of which charts see the version and the APIs."""
    build_options: str | None = None
    """`kustomize.buildOptions` of argocd-cm, if that is known."""
    use_cache: bool = True

    def render(self, application: Manifest) -> Input:
        """ChartRenderError if a chart fails, and another CannotRunError if we cannot tell what it gives."""
        rendered = Input()
        for source in all_sources(application):
            if source.is_rendered:
                more = self._render_source(source)
                rendered.manifests = _not_replaced(rendered.manifests, more.manifests, application)
                rendered.extend(more)
                rendered.unstable |= more.unstable
        return rendered

    def _render_source(self, source: Source) -> Input:
        if source.settings.get("plugin") is not None:
            raise _needs_plugin()
        if reference := source.chart:
            try:
                chart = self.store.chart(reference)
            except UnavailableError:
                if "chart" in source.settings or "helm" in source.settings:
                    raise  # Otherwise this may be an image of plain manifests.
            else:
                return self._render_chart(source, None, chart.archive, f"{reference.name} {chart.version}")
        if source.url.startswith(OCI):
            root = self.store.artifact(source.url, source.revision)
        else:
            root = root_of(source, self.repositories)
        try:
            checkout = checked_out(source, root)
        except BuildError as error:
            return Input(problems=[error.problem])
        if checkout.type == "plugin":
            raise _needs_plugin()
        if checkout.type == "helm":
            label = checkout.folder.relative_to(root).as_posix()
            return self._render_chart(checkout.source, checkout, checkout.folder, label)
        return build_argo(checkout.for_building, self.store, self.state, self.build_options)

    def _render_chart(self, source: Source, checkout: Checkout | None, chart: Path, label: str) -> Input:
        helm, application = dig_map(source.settings, "helm"), source.application.body
        values = HelmValues(source, checkout, self.repositories, label)
        namespace = dig_text(helm, "namespace") or _destination_namespace(source.application)
        request = ChartRequest(
            chart,
            label,
            Release(dig_text(helm, "releaseName") or id_of(application).name, namespace or "default"),
            values=tuple(values.values()),
            settings=tuple(values.settings()),
            include_crds=helm.get("skipCrds") is not True,
            plain_template=True,
            kube_version=str(helm.get("kubeVersion") or ""),
            api_versions=tuple(map(str, dig_list(helm, "apiVersions"))) or None,
            skip_schema_validation=helm.get("skipSchemaValidation") is True,
            skip_tests=helm.get("skipTests") is True,
            cacheable=self.use_cache,
        )
        return render(request, self.state, self.store)


def _needs_plugin() -> UnavailableError:
    return UnavailableError(
        "a config management plugin renders it, and no plugin is run",
        "Run the plugin yourself, and pipe its output to `kubectl rehearse -f - --applier argocd`.",
    )


def _destination_namespace(application: Manifest) -> str:
    return dig_text(application.body, "spec", "destination", "namespace")


def _not_replaced(earlier: list[Manifest], later: list[Manifest], application: Manifest) -> list[Manifest]:
    """Argo CD lets a later source replace an object of an earlier one."""

    def placed(manifest: Manifest) -> ObjectId:
        stated = id_of(manifest.body)
        return stated._replace(namespace=stated.namespace or _destination_namespace(application))

    replaced = {placed(one) for one in later if id_of(one.body).name}
    return [one for one in earlier if placed(one) not in replaced]
