"""Objects that a running reconciler will write back."""

import re
from collections.abc import Callable, Iterator
from functools import cache, partial

from kube_rehearse.model.changes import changes
from kube_rehearse.model.display import some
from kube_rehearse.model.objects import CRD, content_of, labels_of
from kube_rehearse.model.paths import FieldPath, format_path
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import dig, dig_maps
from kube_rehearse.model.workloads import DEPLOYMENT, STATEFUL_SET
from kube_rehearse.server.fields import entries
from kube_rehearse_rules.common.managers import is_controller
from kube_rehearse_rules.merging.controlled.bundles import BUNDLE
from kube_rehearse_rules.merging.controlled.replicas import REPLICAS
from kube_rehearse_rules.merging.controlled.takeovers import WEBHOOK_KINDS, fields_taken

_ADDON_MODE = "addonmanager.kubernetes.io/mode"
_RECONCILER_NAME = re.compile(r"(controller|operator|reconciler)$")


def reconciled_objects(rehearsal: Rehearsal) -> Iterator[Problem]:
    is_stopped = cache(partial(_is_stopped, rehearsal))
    for step in rehearsal.altering_steps:
        if step.action is not Action.UPDATE or step.manifest is None:
            continue
        reconciler, paths = _declared_reconciler(step)
        if not paths:
            reconciler, paths = _managing_controller(step, rehearsal.options, is_stopped)
        if paths:
            fields = some(map(format_path, paths), 3)
            yield Problem(
                f"{step.id} is reconciled by {reconciler}, which will undo the change to {fields}",
                f"make the change in what configures {reconciler}, or upgrade or stop it first; "
                "or leave these fields out of the manifest, which keeps its values",
                (Spot(step, paths[0]),),
            )


def _declared_reconciler(step: Step) -> tuple[str, list[FieldPath]]:
    """An object can name its reconciler. If the manifest names it too, the author knows."""
    owners = dig_maps(step.before, "metadata", "ownerReferences")
    names = [
        f"the controller of {owner.get('kind')} {owner.get('name')}"
        for owner in owners
        if owner.get("controller")
    ]
    if labels_of(step.before).get(_ADDON_MODE) == "Reconcile":
        names.append("the addon manager")
    written = step.manifest.body if step.manifest else {}
    if not names or dig(written, "metadata", "ownerReferences") or _ADDON_MODE in labels_of(written):
        return "", []
    differences = changes(content_of(step.before or {}), content_of(step.after or {}))
    overwritten = (change for change in differences if change.certain and change.old is not None)
    return names[0], [change.path for change in overwritten if change.path[0] != "metadata"]


def _managing_controller(
    step: Step, options: ApplyOptions, is_stopped: Callable[[str], bool]
) -> tuple[str, list[FieldPath]]:
    """Dashboards and scripts write the everyday kinds too, so there the manager's name must say it."""
    controllers = {
        entry.manager
        for entry in entries.read(step.before)
        if not entry.subresource
        and is_controller(entry.manager, options)
        and (step.id.group_kind in (CRD, *WEBHOOK_KINDS) or _RECONCILER_NAME.search(entry.manager))
    }
    for manager, taken in fields_taken(step).items() if controllers else ():
        paths = [
            path for path in taken if path[:1] != ("metadata",) and BUNDLE not in path and path != REPLICAS
        ]
        if paths and manager in controllers and not is_stopped(manager):
            return manager, paths
    return "", []


def _is_stopped(rehearsal: Rehearsal, manager: str) -> bool:
    """A controller's manager is its program's name, which its workload's name usually holds."""
    workloads = (
        pair for kind in (DEPLOYMENT, STATEFUL_SET) for pair in rehearsal.before.of_kind(kind).items()
    )
    replicas = [dig(body, "spec", "replicas") for workload, body in workloads if manager in workload.name]
    return bool(replicas) and not any(replicas)
