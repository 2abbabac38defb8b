"""A stored field that we cannot read, such as a newer server's, is not the manifest's fault."""

from kube_rehearse.model.paths import FieldPath, translate
from kube_rehearse.model.refusals import Refusal
from kube_rehearse.model.values import Json
from kube_rehearse.server.context import Context, KindModel, Request


def without_inherited(
    model: KindModel, faults: list[Refusal], request: Request, merged: Json, old: Json, context: Context
) -> tuple[list[Refusal], Json]:
    """The faults that are the manifest's own, and the old object as far as we can read it."""

    def is_inherited(path: FieldPath) -> bool:
        written, stored = (
            len(translate(path, merged, side)) == len(path) for side in (request.manifest, old)
        )
        return stored and not written

    own = [fault for fault in faults if not is_inherited(fault.path)]
    if len(own) == len(faults):
        return faults, old
    context.unchecked("fields of the stored object that do not fit our schema", context.id)
    return own, model.decode(old, context)[0]
