"""The fields that a write takes from their managers."""

from collections import defaultdict

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.steps import Step
from kube_rehearse.server.admission.webhooks import MUTATING, VALIDATING
from kube_rehearse.server.fields import entries, sets
from kube_rehearse.server.fields.comparing import compare
from kube_rehearse.server.fields.extraction import Locator
from kube_rehearse.server.merge.errors import MergeError
from kube_rehearse_schemas.openapi import NEWEST, schema_of

WEBHOOK_KINDS = (MUTATING, VALIDATING)


def fields_taken(step: Step) -> dict[str, list[FieldPath]]:
    """For a built-in kind: by manager, the fields of theirs that the step changes or removes."""
    owners = [entry for entry in entries.read(step.before) if not entry.subresource]
    if not owners or step.before is None or step.after is None:
        return {}
    schema = schema_of(NEWEST, step.api_version, step.id.kind) or {}
    locator, taken = Locator(step.before, schema), defaultdict(list)
    try:
        touched = sets.union(*compare(entries.write(step.before, []), entries.write(step.after, []), schema))
        for entry in owners:
            for member in sets.members(sets.intersection(entry.fields, touched)):
                taken[entry.manager].append(locator.find(member)[0])
    except MergeError:
        return {}
    return taken
