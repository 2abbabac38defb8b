"""The server creates nothing in a Namespace, or of a CRD, that is missing or on its way out."""

from kube_rehearse.model.objects import NAMESPACE, ObjectId, id_of
from kube_rehearse.model.references import PRIORITY_CLASS
from kube_rehearse.model.refusals import Cause, Reason, Refusal
from kube_rehearse.model.values import Json, Unknown, dig
from kube_rehearse.server.admission.plugin import CREATE, DELETE, MAY_EXIST, Attempt, Plugin
from kube_rehearse.server.catalog import FIRST_INSTALL
from kube_rehearse_schemas.groups.scheduling import SYSTEM_PRIORITIES
from kube_rehearse_schemas.stock import STOCK_NAMESPACES

_PATH = ("metadata", "namespace")
_NEVER_DELETED = {
    NAMESPACE: ("default", "kube-public", "kube-system"),
    PRIORITY_CLASS: tuple(SYSTEM_PRIORITIES),
}


def _needs_its_namespace(attempt: Attempt) -> None:
    context, apply = attempt.context, attempt.apply
    name = context.id.namespace
    if name is None or isinstance(name, Unknown):
        return
    namespace_id = ObjectId(*NAMESPACE, None, name)
    if (namespace := context.state.get(namespace_id)) is not None:
        if _is_terminating(namespace):
            _refuse_new(
                attempt, Refusal(Reason.NAMESPACE_MISSING, _PATH, "is being deleted", culprit=namespace_id)
            )
        return
    if name not in apply.occupied:
        # A Namespace that holds something exists, even if a partial state leaves it out.
        apply.occupied[name] = name in STOCK_NAMESPACES or apply.initial.has_objects_in(name)
    if apply.occupied[name]:
        return
    is_absent = context.state.covers(namespace_id)
    if name in apply.upcoming_namespaces:
        message = "comes later in the apply"
        refusal = Refusal(
            Reason.NAMESPACE_MISSING, _PATH, message, culprit=namespace_id, cause=Cause.COMES_LATER
        )
        attempt.refusals.append(refusal if is_absent else refusal.only_if(FIRST_INSTALL))
    elif is_absent:
        message = "is defined neither in the cluster nor in the input"
        attempt.refusals.append(Refusal(Reason.NAMESPACE_MISSING, _PATH, message, culprit=namespace_id))
    else:
        context.unchecked("whether their Namespace exists", context.id)


def _needs_its_crd(attempt: Attempt) -> None:
    crd = attempt.context.resource.crd
    if crd is not None and _is_terminating(crd):
        message = f"cannot be created while {id_of(crd)} is being deleted"
        hint = (
            "wait until the CRD is gone, then create it again; its resources' finalizers hold it until then"
        )
        _refuse_new(attempt, Refusal(Reason.ADMISSION_DENIED, (), message, culprit=id_of(crd), hint=hint))


def _is_terminating(body: Json) -> bool:
    return bool(dig(body, "metadata", "deletionTimestamp")) or dig(body, "status", "phase") == "Terminating"


def _refuse_new(attempt: Attempt, refusal: Refusal) -> None:
    refusal = refusal._replace(cause=Cause.TERMINATING)
    is_new = attempt.context.state.lacks(attempt.context.id)
    attempt.refusals.append(refusal if is_new else refusal.only_if(MAY_EXIST))


def _keeps_protected_objects(attempt: Attempt) -> None:
    object_id = attempt.context.id
    if object_id.name in _NEVER_DELETED[object_id.group_kind]:
        message = "is one of the cluster's own objects, which the server never deletes"
        hint = "keep it in the input, or first mark it so that it is not pruned"
        attempt.refusals.append(Refusal(Reason.ADMISSION_DENIED, (), message, hint=hint))


NAMESPACE_LIFECYCLE = Plugin("NamespaceLifecycle", _needs_its_namespace, operations=[CREATE])
CRD_LIFECYCLE = Plugin("terminating CRDs", _needs_its_crd, operations=[CREATE])
PROTECTED_OBJECTS = Plugin("protected objects", _keeps_protected_objects, _NEVER_DELETED, [DELETE])
