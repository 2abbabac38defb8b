"""What was not checked."""

from collections import defaultdict
from collections.abc import Iterator

from kube_rehearse.manifests.unknowns import is_encrypted, refers_to_vault
from kube_rehearse.model.display import count, some
from kube_rehearse.model.objects import CONFIG_MAP, ObjectId
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.report import Report
from kube_rehearse.model.state import Basis
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.unknown_values import unknown_values
from kube_rehearse.model.values import Placeholder, Unknown, dig

_PLACEHOLDERS = "values with a ${VAR}, which were taken to be filled in before the apply"
_ENCRYPTED = "values that SOPS encrypted, which were taken to be decrypted before the apply"
_FROM_VAULT = "values with a <placeholder> for argocd-vault-plugin to fill in"


def not_checked(rehearsal: Rehearsal) -> dict[str, list[ObjectId]]:
    """Each thing that is not known, once, with its objects. What a finding explains is left to it."""
    found = defaultdict(list)
    # What is as it was in the base is not part of the change.
    old = Action.UNCHANGED if rehearsal.before.basis is Basis.BASE else None
    for step in [step for step in rehearsal.steps if step.action is not old]:
        if step.action is Action.UNKNOWN and not step.refusals:
            found[f"what the apply changes, as {step.why}"].append(step.id)
        for what in _passed_over(step):
            found[what].append(step.id)
    return {what: list(dict.fromkeys(objects)) for what, objects in (found | rehearsal.unchecked).items()}


def not_checked_lines(report: Report) -> list[str]:
    """For all targets together."""
    merged: dict[str, dict[ObjectId, None]] = defaultdict(dict)
    skipped: dict[str, str] = {}
    for result in report.results:
        skipped |= result.rehearsal.input.skipped
        for what, objects in not_checked(result.rehearsal).items():
            merged[what].update(dict.fromkeys(objects))
    lines = [f"{what}: {some(objects, 3)}" if objects else what for what, objects in merged.items()]
    if skipped:
        files = some((f"{file} ({what})" for file, what in skipped.items()), 3)
        lines.append(f"{count(len(skipped), 'skipped file')}: {files}")
    return lines


def _passed_over(step: Step) -> Iterator[str]:
    if step.manifest is None or step.action is Action.SKIP:
        return
    for path, value in unknown_values(step.manifest.body):
        if not _is_filled_in(step, path):
            if is_encrypted(value):
                yield _ENCRYPTED
            elif isinstance(value, Placeholder) and not _takes_any_text(step.id, path):
                yield _PLACEHOLDERS
            elif not isinstance(value, Placeholder) and refers_to_vault(value):
                yield _FROM_VAULT


def _is_filled_in(step: Step, path: FieldPath) -> bool:
    stored = dig(step.after, "data" if path[0] == "stringData" else path[0], *path[1:])
    return stored is not None and not isinstance(stored, Unknown)


def _takes_any_text(object_id: ObjectId, path: FieldPath) -> bool:
    """Shell scripts live in these fields, and the server has nothing to check in them."""
    is_setting = object_id.group_kind == CONFIG_MAP and path[:-1] == ("data",)
    return is_setting or path[-2:-1] in (("command",), ("args",))
