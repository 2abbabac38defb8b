"""The server creates nothing in a Namespace, or of a CRD, that is missing or on its way out."""

from kube_rehearse.model.objects import NAMESPACE, ObjectId, id_of
from kube_rehearse.model.references import PRIORITY_CLASS
from kube_rehearse.model.refusals import Cause, Reason, Refusal
from kube_rehearse.model.values import Json, Unknown, dig
from kube_rehearse.server.admission.plugin import (
    CREATE,
    CUSTOM_KINDS,
    DELETE,
    MAY_EXIST,
    Apply,
    Attempt,
    Plugin,
)
from kube_rehearse.server.catalog import FIRST_INSTALL
from kube_rehearse_schemas.groups.scheduling import SYSTEM_PRIORITIES
from kube_rehearse_schemas.stock import STOCK_NAMESPACES

_PATH = ("metadata", "namespace")
_NEVER_DELETED = {
    NAMESPACE: ("default", "kube-public", "kube-system"),
    PRIORITY_CLASS: tuple(SYSTEM_PRIORITIES),
}


def _needs_its_namespace(attempt: Attempt) -> None:
    context, verdicts = attempt.context, attempt.apply.namespaces
    if (name := context.id.namespace) is None:
        return
    if name not in verdicts:
        verdicts[name] = isinstance(name, Unknown) or _look_for_namespace(name, attempt.apply)
    if (verdict := verdicts[name]) is False:
        context.unchecked("whether their Namespace exists", context.id)
    elif verdict is not True:
        _refuse_new(attempt, verdict)


def _look_for_namespace(name: str, apply: Apply) -> Refusal | bool:
    namespace_id = ObjectId(*NAMESPACE, None, name)

    def refusal(message: str, cause: Cause | None = None) -> Refusal:
        return Refusal(Reason.NAMESPACE_MISSING, _PATH, message, culprit=namespace_id, cause=cause)

    if (namespace := apply.state.get(namespace_id)) is not None:
        return refusal("is being deleted", Cause.TERMINATING) if _is_terminating(namespace) else True
    # A Namespace that holds something exists, even if a partial state leaves it out.
    if name in STOCK_NAMESPACES or apply.initial.has_objects_in(name):
        return True
    is_absent = apply.state.covers(namespace_id)
    if name in apply.upcoming_namespaces:
        late = refusal("comes later in the apply", Cause.COMES_LATER)
        return late if is_absent else late.only_if(FIRST_INSTALL)
    return is_absent and refusal("is defined neither in the cluster nor in the input")


def _needs_its_crd(attempt: Attempt) -> None:
    crd = attempt.context.resource.crd
    if crd is not None and _is_terminating(crd):
        message = f"cannot be created while {id_of(crd)} is being deleted"
        hint = (
            "wait until the CRD is gone, then create it again; its resources' finalizers hold it until then"
        )
        _refuse_new(
            attempt,
            Refusal(
                Reason.ADMISSION_DENIED, (), message, culprit=id_of(crd), hint=hint, cause=Cause.TERMINATING
            ),
        )


def _is_terminating(body: Json) -> bool:
    return bool(dig(body, "metadata", "deletionTimestamp")) or dig(body, "status", "phase") == "Terminating"


def _refuse_new(attempt: Attempt, refusal: Refusal) -> None:
    """What is being deleted may still hold the object, which can then be updated."""
    may_exist = refusal.cause is Cause.TERMINATING and not attempt.context.state.lacks(attempt.context.id)
    attempt.refusals.append(refusal.only_if(MAY_EXIST) if may_exist else refusal)


def _keeps_protected_objects(attempt: Attempt) -> None:
    object_id = attempt.context.id
    if object_id.name in _NEVER_DELETED[object_id.group_kind]:
        message = "is one of the cluster's own objects, which the server never deletes"
        hint = "keep it in the input, or first mark it so that it is not pruned"
        attempt.refusals.append(Refusal(Reason.ADMISSION_DENIED, (), message, hint=hint))


NAMESPACE_LIFECYCLE = Plugin("NamespaceLifecycle", _needs_its_namespace, operations=[CREATE])
CRD_LIFECYCLE = Plugin("terminating CRDs", _needs_its_crd, CUSTOM_KINDS, [CREATE])
PROTECTED_OBJECTS = Plugin("protected objects", _keeps_protected_objects, _NEVER_DELETED, [DELETE])
