"""Gets a first render out of helm. A failure counts against the chart only if nothing we lack explains it."""

import re
from dataclasses import replace
from typing import NamedTuple

from kube_rehearse.manifests.charts.capabilities import custom_apis
from kube_rehearse.manifests.charts.chart import calls_in
from kube_rehearse.manifests.charts.command import HelmFailedError
from kube_rehearse.manifests.charts.errors import ChartRenderError, without_values
from kube_rehearse.manifests.charts.files import templates_of, within_own_chart
from kube_rehearse.manifests.charts.invocation import Invocation
from kube_rehearse.manifests.charts.lookups import Question, answer_files, question_in
from kube_rehearse.manifests.charts.stand_ins import StandIns, without_unknowns
from kube_rehearse.manifests.charts.values import value_flags
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import Json, Unknown
from kube_rehearse.remote.errors import UnavailableError

MOST_LOOKUPS = 100
_HEADING = re.compile(
    r"Error: values don't meet|^\S+:$|^level=|^\w+\.go:|^\s*$|validation failed$|Of' failed"
)


class Attempt(NamedTuple):
    invocation: Invocation
    text: str
    gaps: tuple[str, ...] = ()
    """What was given up to get it, worded for `notChecked`."""
    found_all: bool = False
    """Every `lookup` found its object, so that the next upgrade will render the same."""


class Attempts:
    def __init__(self, state: ClusterState, stand_ins: StandIns) -> None:
        self._state = state
        self._stand_ins = stand_ins
        self.answers: dict[Question, Json] = {}
        self._unanswered: list[Question] = []

    def first_that_renders(self, invocation: Invocation) -> Attempt:
        try:
            return self._with_lookups(invocation)
        except HelmFailedError as failure:
            said = str(failure)
        gaps: tuple[str, ...] = ()
        lenient = invocation
        for gap, change in self._concessions(invocation, said):
            gaps, lenient = (*gaps, gap), replace(lenient, **change)
            try:
                attempt = self._with_lookups(lenient)
            except HelmFailedError as failure:
                said = str(failure)
                continue
            return attempt._replace(gaps=(*gaps, *attempt.gaps))
        raise self._verdict(lenient, said)

    def _with_lookups(self, invocation: Invocation) -> Attempt:
        lookup = self._state.lookup
        if lookup is None or invocation.request.plain_template or not invocation.chart.calls.lookup:
            return Attempt(invocation, invocation.run())
        edits = invocation.edits._replace(answers_lookup=True)
        while len(self.answers) <= MOST_LOOKUPS:
            more = invocation.more_files | answer_files(self.answers)
            asking = replace(invocation, edits=edits, more_files=more, cacheable=False)
            try:
                text = asking.run()
            except HelmFailedError as failure:
                question = question_in(str(failure))
                if question is None or question in self.answers:
                    raise
                if (answer := lookup(*question)) is None:
                    self._unanswered.append(question)
                self.answers[question] = answer or {}
                continue
            kinds = dict.fromkeys(kind for _, kind, _, _ in self._unanswered)
            gaps = tuple(f"the chart's lookup of a {kind}, which could not be read" for kind in kinds)
            return Attempt(asking, text, gaps, found_all=all(self.answers.values()))
        raise CannotRunError(f"chart {invocation.request.label} makes over {MOST_LOOKUPS} different lookups")

    def _lookup_is_blind(self, invocation: Invocation) -> bool:
        request = invocation.request
        is_answered = request.plain_template or (self._state.lookup is not None and not self._unanswered)
        return invocation.calls.lookup and not is_answered

    def _concessions(self, invocation: Invocation, said: str) -> list[tuple[str, Json]]:
        """Changes to the invocation, for each thing that the real deploy may have and we lack."""
        concessions: list[tuple[str, Json]] = []
        if "meet the specifications of the schema" in said:
            if not self._stand_ins.keys or self._fails_whatever_the_unknowns(invocation, said):
                return []
            request = invocation.request._replace(skip_schema_validation=True)
            concessions.append(
                ("the chart's values schema, as some values are not known", {"request": request})
            )
        if invocation.is_upgrade and self._lookup_is_blind(invocation):
            # Such charts refuse an upgrade when `lookup` does not find their passwords.
            gap = "the chart as an upgrade, which needs a cluster: it was rendered as an install"
            concessions.append((gap, {"is_upgrade": False}))
        missing = custom_apis(invocation.chart.asked_apis) - invocation.apis
        if missing and self._state.served is None and invocation.request.api_versions is None:
            gap = "whether the cluster serves the custom APIs that the chart needs"
            concessions.append((gap, {"apis": invocation.apis | missing}))
        return concessions

    def _fails_whatever_the_unknowns(self, invocation: Invocation, said: str) -> bool:
        """Whether helm repeats a complaint without the unknown values, and names none of them in it."""
        request = invocation.request
        known = value_flags(
            map(without_unknowns, request.values), request, invocation.chart.files, StandIns()
        )
        try:
            replace(invocation, values=known).run()
        except HelmFailedError as failure:
            shared = set(said.partition("\nUse --debug")[0].splitlines()) & set(str(failure).splitlines())
            return any(
                not _HEADING.search(line) and self._stand_ins.keys.isdisjoint(re.findall(r"[\w-]+", line))
                for line in shared
            )
        return False

    def _verdict(self, invocation: Invocation, said: str) -> CannotRunError:
        request = invocation.request
        error = ChartRenderError(
            request.label, without_values(said, invocation.chart.files, invocation.values)
        )
        if "requires kubeVersion" in said and not (request.kube_version or self._state.version):
            return UnavailableError(f"{error}, the version that we assume", "Pass --kube-version.")
        if self._lookup_is_blind(invocation) and _names_template_with_lookup(invocation, said):
            cause = f"{error} (the template uses `lookup`, which finds nothing here)"
            return UnavailableError(cause, "Rehearse against the live cluster, with the right to read it.")
        lacks_file = any(isinstance(one, Unknown) for one in request.values) and "parse error at" not in said
        if lacks_file or (self._stand_ins.keys and not self._fails_whatever_the_unknowns(invocation, said)):
            cause = f"{error} (some of its values are not known, and may be the cause)"
            return UnavailableError(cause, "Render it with the real values to see whether it fails.")
        return error


def _names_template_with_lookup(invocation: Invocation, said: str) -> bool:
    return "parse error at" not in said and any(
        "/".join(("", *within_own_chart(name))) + ":" in said and calls_in([text]).lookup
        for name, text in templates_of(invocation.chart.files)
    )
