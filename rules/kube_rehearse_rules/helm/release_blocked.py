"""A release record that stops the upgrade."""

import shlex
from collections.abc import Iterator

from kube_rehearse.model.commands import kubectl
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.helm import History, Release, history_of, release_of
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, rule, severity_of
from kube_rehearse.model.steps import Step
from kube_rehearse_rules.common.explaining import caveat_of, refusal_problem
from kube_rehearse_schemas.kinds import BUILTIN_KINDS

EXPLANATION = """
    Helm reads the release's records before it looks at the chart, and gives up when:

    - the latest revision is `pending-install`, `pending-upgrade` or `pending-rollback`, usually because
      an earlier run was killed;
    - the latest revision is `uninstalling` or `unknown`, and none is deployed;
    - the stored manifest holds an API version that the server no longer serves, even if the new chart has
      moved on;
    - a record that cannot be decoded has the name that the new one needs;
    - `helm install` is given a name that is in use, or `helm upgrade` without `--install` one that is not;
    - Helm 4 is given a force flag that does not fit the way the release is applied.

    Any other record that cannot be decoded is a warning: Helm passes over it without a word.
"""
_FLAG_REMEDIES = {
    "--force-replace": "drop it, or use --force-conflicts, which takes fields from other managers",
    "--force-conflicts": "drop it, as client-side patches never conflict, or add --server-side=true to helm",
    "install": "run `helm upgrade --install` instead, or choose another name or namespace",
    "upgrade": "add --install, or check the release's name and namespace",
}


@rule("helm-release-blocked", Severity.ERROR, "A release record that stops the upgrade.", EXPLANATION)
def helm_release_blocked(rehearsal: Rehearsal) -> Iterator[Problem]:
    if not rehearsal.options.profile.keeps_release:
        return
    release = release_of(rehearsal.options, rehearsal.before)
    history = history_of(release, rehearsal.before)
    blocks = [refusal for refusal in rehearsal.refusals if refusal.reason is Reason.RELEASE_BLOCKED]
    for refusal in blocks:
        remedy, commands = _way_out(refusal, release, history)
        yield Problem(
            refusal.message, remedy, (), severity_of(refusal), caveat_of(refusal), commands, refusal.culprit
        )
    for step, refusal in rehearsal.refused(Reason.RELEASE_BLOCKED):
        yield _unserved_api(step, refusal, release)
    for record in history.damaged:
        if all(refusal.culprit != record.stored_in for refusal in blocks):
            yield Problem(
                f"revision {record.revision} of release {release} cannot be decoded: {record.damage}",
                "restore the record from a backup, or delete it; Helm cannot roll back to it either way",
                severity=Severity.WARNING,
                object=record.stored_in,
            )


def _way_out(refusal: Refusal, release: Release, history: History) -> tuple[str, tuple[str, ...]]:
    if refusal.culprit is None:
        return _FLAG_REMEDIES[refusal.hint], ()
    latest, base = history.latest, history.base
    if latest and latest.stored_in == refusal.culprit and base:
        remedy = (
            f"make sure that no helm still runs, then roll back, which reapplies revision {base.revision}"
        )
        return remedy, (
            shlex.join(["helm", "rollback", "-n", release.namespace, release.name, str(base.revision)]),
        )
    remedy = (
        "make sure that no helm is still running, then delete the record; its revision leaves the history"
    )
    return remedy, (kubectl("delete", refusal.culprit),)


def _unserved_api(step: Step, refusal: Refusal, release: Release) -> Problem:
    message = f"release {release} cannot be upgraded: {step.id} {refusal.message}"
    if (refusal.old, step.id.kind) not in BUILTIN_KINDS:
        remedy = f"have its CRD serve {refusal.old} again for one upgrade, which rewrites the stored manifest"
        return refusal_problem(step, refusal, message, remedy)
    change = f"change it to {refusal.hint} in" if refusal.hint else "take it out of"
    remedy = f"{change} the stored manifest, as Helm's mapkubeapis plugin does; that adds a revision"
    command = shlex.join(["helm", "mapkubeapis", "--namespace", release.namespace, release.name])
    return refusal_problem(step, refusal, message, remedy, commands=(command,))
