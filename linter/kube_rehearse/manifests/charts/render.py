"""Renders a chart with the user's own helm, as the target cluster would have it rendered."""

from dataclasses import replace

from kube_rehearse.manifests.charts.attempts import Attempt, Attempts
from kube_rehearse.manifests.charts.capabilities import apis_defined_by
from kube_rehearse.manifests.charts.chart import load_chart
from kube_rehearse.manifests.charts.command import HelmFailedError, ask_version_ahead
from kube_rehearse.manifests.charts.errors import ChartRenderError, without_values
from kube_rehearse.manifests.charts.invocation import Invocation, invocation_of
from kube_rehearse.manifests.charts.lines.origins import place_in_chart
from kube_rehearse.manifests.charts.lookups import hide_copied_secrets
from kube_rehearse.manifests.charts.options import request_of
from kube_rehearse.manifests.charts.references import is_remote
from kube_rehearse.manifests.charts.request import ChartRequest
from kube_rehearse.manifests.charts.stand_ins import StandIns
from kube_rehearse.manifests.charts.stored_values import Reused, reused_by, unknown_where_it_differs
from kube_rehearse.manifests.charts.values import MissingValuesError
from kube_rehearse.manifests.charts.variation import note_what_varies
from kube_rehearse.manifests.files import is_pipe
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.helm import History, history_of, is_in_crds_folder
from kube_rehearse.model.sources import Input, Omission
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.targets import ApplyOptions, InputOptions
from kube_rehearse.model.values import Unknown
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.store import Store

_GIVE_VALUES = "Give the values with --values and --reset-values, or rehearse against the live cluster."


def render_chart(
    options: InputOptions, apply: ApplyOptions, state: ClusterState, store: Store | None = None
) -> Input:
    """What `--chart` names."""
    store = store or Store(options.chart_archives, options.allow_remote, options.no_cache)
    request = request_of(options, apply, state, store)
    rendered = render(request, state, store)
    same_for_both = {
        "--set": any(flag != "set-file" for flag, _ in request.settings),
        "piped values": any(map(is_pipe, options.values)),
        "the post-renderer": request.post_renderer,
    }
    for what, is_given in same_for_both.items():
        if is_given and state.basis is Basis.BASE:
            rendered.unchecked[f"what differs from last time in {what}, as the base got the same"] = []
    if state.basis is Basis.BASE and is_remote(options):
        rendered.unchecked["a change of the remote chart's version, unless --base is the old chart"] = []
    return rendered


def render(request: ChartRequest, state: ClusterState, store: Store) -> Input:
    """Threads may call it at once.

    ChartRenderError means that the real deploy would fail too. UnavailableError means that a dependency is
    missing, or that the chart fails for what may only be our lack of a value or a cluster.
    """
    if request.cacheable:
        store.once(ask_version_ahead, ask_version_ahead)
    chart = load_chart(request.chart, request.label, store, may_leave_repository=request.may_leave_repository)
    history = History([], []) if request.plain_template else history_of(request.release, state)
    reused, stand_ins = reused_by(request, history), StandIns()
    attempts = Attempts(state, stand_ins)
    try:
        invocation = invocation_of(request, chart, state, history, reused, stand_ins)
        first, rendered = _first_render(invocation, attempts)
    except MissingValuesError as error:
        raise ChartRenderError(request.label, str(error)) from None
    except ChartRenderError:
        if reused.masked_in:
            raise UnavailableError(_masked(request), _GIVE_VALUES) from None
        raise
    whole_chart = place_in_chart(rendered, first.invocation)
    if request.post_renderer:
        first, rendered = _post_rendered(first, rendered, request.post_renderer)
    rendered.uses_lookup = invocation.calls.lookup and not first.found_all and not request.plain_template
    rendered.chart_size = chart.stored_size
    note_what_varies(rendered, first, stand_ins)
    hide_copied_secrets(rendered, attempts.answers.values(), history.base)
    rendered.omissions += chart.stale
    rendered.unchecked |= {gap: [] for gap in (*first.gaps, *_gaps(invocation, reused, stand_ins))}
    if reused.masked_in:
        rendered.manifests = unknown_where_it_differs(rendered, reused.masked_in, whole_chart)
        rendered.omissions.append(Omission(_masked(request), _GIVE_VALUES))
    return rendered


def _first_render(invocation: Invocation, attempts: Attempts) -> tuple[Attempt, Input]:
    first = attempts.first_that_renders(invocation)
    rendered = _read(first)
    if invocation.is_upgrade or invocation.request.plain_template:
        return first, rendered
    # An install renders after crds/ is in place.
    own = apis_defined_by(one.body for one in rendered.manifests if is_in_crds_folder(one.origin.template))
    if invocation.chart.asked_apis & (own - first.invocation.apis):
        first = attempts.first_that_renders(replace(invocation, apis=invocation.apis | own))
        rendered = _read(first)
    return first, rendered


def _post_rendered(first: Attempt, plain: Input, post_renderer: tuple[str, ...]) -> tuple[Attempt, Input]:
    """`helm template` would give crds/ to the post-renderer too, which an install does not."""
    before = first.invocation
    request = before.request._replace(post_renderer=post_renderer, include_crds=False)
    invocation = replace(before, request=request, cacheable=False)
    try:
        first = first._replace(invocation=invocation, text=invocation.run())
    except HelmFailedError as failure:
        said = without_values(str(failure), invocation.chart.files, invocation.values)
        raise ChartRenderError(f"{request.label} with --post-renderer {post_renderer[0]}", said) from None
    rendered = _read(first)
    place_in_chart(rendered, before)
    rendered.manifests[:0] = [one for one in plain.manifests if is_in_crds_folder(one.origin.template)]
    return first, rendered


def _read(attempt: Attempt) -> Input:
    return read_text(attempt.text, f"the output of {attempt.invocation.request.label}", "helm")


def _gaps(invocation: Invocation, reused: Reused, stand_ins: StandIns) -> list[str]:
    request = invocation.request
    lacks_values = bool(stand_ins.keys) or any(isinstance(one, Unknown) for one in request.values)
    gaps = {
        "what a chart decides from values that are not known": lacks_values,
        "a chart's values schema, as it refers to another file or a URL": (
            invocation.chart.has_remote_schema and not request.skip_schema_validation
        ),
        "the old chart's defaults, which --reuse-values keeps in place of the new": reused.lacks_defaults,
    }
    return [gap for gap, applies in gaps.items() if applies]


def _masked(request: ChartRequest) -> str:
    return (
        f"the upgrade of {request.release} reuses the release's stored values, which the snapshot leaves out"
    )
