"""A request worked out for one cluster: all that helm is told. Further renders are variations of it."""

import re
from dataclasses import dataclass, field
from functools import cached_property

from kube_rehearse import cache
from kube_rehearse.manifests.charts.capabilities import BUILTIN_API_VERSIONS, apis_of
from kube_rehearse.manifests.charts.chart import Calls, Chart, calls_in
from kube_rehearse.manifests.charts.command import HelmTemplate
from kube_rehearse.manifests.charts.edits import Edits
from kube_rehearse.manifests.charts.files import VALUES_YAML, ChartFiles
from kube_rehearse.manifests.charts.request import ChartRequest, Values
from kube_rehearse.manifests.charts.stand_ins import StandIns
from kube_rehearse.manifests.charts.stored_values import Reused
from kube_rehearse.manifests.charts.values import ValueFlags, default_values, value_flags
from kube_rehearse.manifests.syntax.writing import as_json
from kube_rehearse.model.helm import History
from kube_rehearse.model.state import ClusterState
from kube_rehearse_schemas.openapi import NEWEST


@dataclass(frozen=True)
class Invocation:
    request: ChartRequest
    chart: Chart
    kube_version: str
    apis: frozenset[str]
    is_upgrade: bool
    values: ValueFlags
    edits: Edits
    more_files: ChartFiles = field(default_factory=dict)
    """They replace or add to the chart's own."""
    cacheable: bool = False
    is_lenient: bool = False
    """Output that is not all valid YAML will do."""

    @cached_property
    def calls(self) -> Calls:
        settings = (setting.encode(errors="replace") for _, setting in self.values.flags)
        # JSON escapes the quotes in a value that is itself a template.
        texts = (text.replace(b'\\"', b'"').replace(b"\\n", b"\n") for text in self.values.files.values())
        given = calls_in((*texts, *settings))
        given = given._replace(random=given.random or given.key_order)
        return Calls(*(one or other for one, other in zip(self.chart.calls, given, strict=True)))

    def run(self) -> str:
        """HelmFailedError if the chart fails."""
        if self.cacheable and (output := cache.recall(self._command.cache_key())) is not None:
            return output.decode()
        text = self._command.run(is_lenient=self.is_lenient)
        if not self.calls.random:
            self.remember(text)
        return text

    def remember(self, text: str) -> None:
        if self.cacheable and not self.calls.clock:
            cache.remember(self._command.cache_key(), text.encode())

    @cached_property
    def _command(self) -> HelmTemplate:
        request = self.request
        switches = {
            "--include-crds": request.include_crds,
            "--debug": self.is_lenient,
            "--is-upgrade": self.is_upgrade,
            "--skip-schema-validation": request.skip_schema_validation,
            "--skip-tests": request.skip_tests,
        }
        flags = (
            f"--namespace={request.release.namespace}",
            f"--kube-version={self.kube_version}",
            *(f"--api-versions={api}" for api in sorted(self.apis)),
            *(flag for flag, is_on in switches.items() if is_on),
            *(f"--post-renderer={program}" for program in request.post_renderer[:1]),
            *(f"--post-renderer-args={argument}" for argument in request.post_renderer[1:]),
        )
        archive = self.chart.archive(self.edits, self.more_files)
        return HelmTemplate(
            request.label, archive, request.release.name, flags, self.values, bool(request.post_renderer)
        )


def invocation_of(
    request: ChartRequest,
    chart: Chart,
    state: ClusterState,
    history: History,
    reused: Reused,
    stand_ins: StandIns,
) -> Invocation:
    stated = re.match(r"v?(\d+)\.(\d+)", request.kube_version)
    version = (int(stated[1]), int(stated[2])) if stated else state.version or NEWEST
    apis = apis_of(state, version) if request.api_versions is None else frozenset(request.api_versions)
    edits = Edits(
        unserved=frozenset() if request.plain_template else (chart.asked_apis & BUILTIN_API_VERSIONS) - apis,
        revision=history.next_revision if chart.uses_revision else 1,
        version=request.version,
    )
    values: tuple[Values, ...] = (reused.values, *request.values) if reused.values else request.values
    defaults = (
        reused.defaults if reused.defaults is not None else default_values(request, chart.files, stand_ins)
    )
    return Invocation(
        request._replace(post_renderer=()),
        chart,
        request.kube_version or "{}.{}.0".format(*version),
        apis,
        history.is_upgrade,
        value_flags(values, request, chart.files, stand_ins),
        edits,
        {} if defaults is None else {VALUES_YAML: as_json(defaults).encode()},
        # A release's stored values come from a Secret.
        cacheable=request.cacheable and not reused.values and not reused.defaults,
    )
