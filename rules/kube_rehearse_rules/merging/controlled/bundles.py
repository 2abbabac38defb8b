"""Injected CA bundles."""

from collections.abc import Iterator

from kube_rehearse.model.display import some
from kube_rehearse.model.objects import API_SERVICE, CRD, annotations_of
from kube_rehearse.model.paths import FieldPath, translate
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Unknown, dig, dig_list, dig_text
from kube_rehearse_rules.common.managers import is_controller, own_manager
from kube_rehearse_rules.merging.controlled.takeovers import WEBHOOK_KINDS, fields_taken

BUNDLE = "caBundle"
_INJECTION_REQUESTS = ("cert-manager.io/inject-", "service.beta.openshift.io/inject-cabundle")
_CERTIFICATE_START = "LS0tLS1CRUdJTi"
"""`-----BEGIN` in base64."""


def overwritten_bundles(rehearsal: Rehearsal) -> Iterator[Problem]:
    for step in rehearsal.steps_of(CRD, API_SERVICE, *WEBHOOK_KINDS):
        paths = list(_replaced_bundles(step)) if step.action is Action.UPDATE else []
        if not paths:
            continue
        owners = [
            owner for owner, taken in fields_taken(step).items() if any(BUNDLE in path for path in taken)
        ]
        controllers = [owner for owner in owners if is_controller(owner, rehearsal.options)]
        requested = any(key.startswith(_INJECTION_REQUESTS) for key in annotations_of(step.before))
        blanked = not all(dig_text(step.after, *path).startswith(_CERTIFICATE_START) for path in paths)
        by_hand = any(owner != own_manager(rehearsal.options) for owner in owners)
        if controllers or requested or (blanked and (by_hand or _had_certificate(step, paths))):
            injector = some(controllers) or "something in the cluster"
            yield Problem(
                f"{step.id} loses the {BUNDLE} that {injector} injected, "
                "so the API server cannot call its backend until that is injected again",
                f"leave {BUNDLE} out of the manifest; an apply that drops a line which it set before still "
                "clears the field once, so make sure that the injector is running",
                tuple(Spot(step, path) for path in paths),
            )


def _replaced_bundles(step: Step) -> Iterator[FieldPath]:
    holders: list[FieldPath] = [("spec",), ("spec", "conversion", "webhook", "clientConfig")]
    holders += [("webhooks", index, "clientConfig") for index in range(len(dig_list(step.after, "webhooks")))]
    for holder in holders:
        live_holder = translate(holder, step.after, step.before)
        old, new = dig(step.before, *live_holder, BUNDLE), dig(step.after, *holder, BUNDLE)
        in_both = dig(step.after, *holder) is not None and len(live_holder) == len(holder)
        if in_both and old and old != new and not isinstance(new, Unknown):
            yield (*holder, BUNDLE)


def _had_certificate(step: Step, paths: list[FieldPath]) -> bool:
    live_paths = (translate(path[:-1], step.after, step.before) for path in paths)
    return any(dig_text(step.before, *path, BUNDLE).startswith(_CERTIFICATE_START) for path in live_paths)
