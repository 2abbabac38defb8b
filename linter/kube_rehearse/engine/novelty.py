"""Tells the findings that a change brings from those that the base has too."""

from collections.abc import Mapping

from kube_rehearse.engine.findings import find
from kube_rehearse.engine.replaying import replay
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Finding
from kube_rehearse.model.objects import ObjectId, id_of
from kube_rehearse.model.rehearsal import PreviousRevision, Rehearsal
from kube_rehearse.model.rules import Rule
from kube_rehearse.model.sources import Input


def with_novelty(findings: list[Finding], rehearsal: Rehearsal, rules: Mapping[str, Rule]) -> list[Finding]:
    """A finding is old only if the old revision gives the same one. In doubt it is new."""
    if rehearsal.previous is None or not findings:
        return findings
    subjects = {finding.object for finding in findings if finding.object}
    try:
        again = _applied_again(rehearsal, rehearsal.previous, subjects)
    except CannotRunError:  # such as a label selector that matches none of these objects
        return [finding._replace(is_new=True) for finding in findings]
    old, _ = find(
        again, (rules[one] for one in dict.fromkeys(finding.rule for finding in findings)), located=False
    )
    # What was not rehearsed is this change, however often that has happened before.
    known = {_identity(one) for one in old if one.rule != "not-rehearsed"}
    return [finding._replace(is_new=_identity(finding) not in known) for finding in findings]


def _applied_again(rehearsal: Rehearsal, previous: PreviousRevision, subjects: set[ObjectId]) -> Rehearsal:
    """The old revision on its own cluster. The subjects are created afresh, so the server judges them."""
    state = rehearsal.before.copy()
    for subject in subjects:
        state.remove(subject)
    loaded, options = previous.input, rehearsal.options
    # Where nothing prunes, the other objects can stay out of the input.
    if options.profile.is_kubectl and not options.prune:
        # Without the namespace, which a manifest may leave out.
        names = {(one.kind, one.name) for one in subjects}
        kinds = {kind for kind, _ in names}
        of_kinds = (one for one in loaded.manifests if one.body["kind"] in kinds)
        chosen = [one for one in of_kinds if (one.body["kind"], id_of(one.body).name) in names]
        loaded = Input(chosen, loaded.problems)
    return replay(loaded, options, state, previous.application)


def _identity(finding: Finding) -> tuple[object, ...]:
    return finding.rule, finding.severity, finding.object, finding.field, finding.message
