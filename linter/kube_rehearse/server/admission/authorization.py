"""Whether RBAC lets the deployer make a write, and grant the rights that a role or binding holds."""

from kube_rehearse.model.objects import NAMESPACE, RBAC_GROUP
from kube_rehearse.model.refusals import Cause, Reason, Refusal
from kube_rehearse.model.values import Json, UnknownValueError, holds_unknown, without
from kube_rehearse.server import rbac
from kube_rehearse.server.admission.plugin import CREATE, DELETE, UPDATE, Attempt, Plugin
from kube_rehearse.server.rbac import RBAC_KINDS, Grants, Right
from kube_rehearse_schemas.stock import RULES_OF_EVERY_USER

_OTHER_AUTHORIZERS = "another authorizer, such as a cloud's IAM, or a group of the deployer may allow it"
_MOST_RIGHTS_SHOWN = 5


def _may_write(attempt: Attempt) -> None:
    resource, object_id = attempt.context.resource, attempt.context.id
    name = _name_in_url(attempt)
    # A request for a Namespace by name counts as one within it.
    namespace = name if object_id.group_kind == NAMESPACE else object_id.namespace
    grants = _grants(attempt, namespace)
    rights = [Right(verb, resource.group, resource.plural, name) for verb in attempt.verbs]
    if missing := [right._replace(name=None) for right in rights if not grants.allow(right)]:
        _refuse(attempt, grants, None, f"may not {_listed(missing)} {_place(attempt)}")


def _may_grant(attempt: Attempt) -> None:
    context, body = attempt.context, attempt.body
    if attempt.old is not None and _granting_part(attempt.old) == _granting_part(body):
        return None
    if holds_unknown([body.get("rules"), body.get("roleRef")]):
        raise UnknownValueError
    grants = _grants(attempt, context.id.namespace)
    if context.id.group_kind in (rbac.ROLE, rbac.CLUSTER_ROLE):
        waiver = Right("escalate", RBAC_GROUP, context.resource.plural, _name_in_url(attempt))
        aggregates = any(role.get("aggregationRule") for role in (body, attempt.old or {}))
        rules = rbac.EVERYTHING if aggregates else body.get("rules", [])
    else:
        role_id = rbac.role_bound_by(context.id, body)
        waiver = Right("bind", RBAC_GROUP, f"{role_id.kind.lower()}s", role_id.name)
        rules = rbac.rules_of(context.state, role_id)
        if rules is None and not grants.allow(waiver):
            grants = grants._replace(is_whole=grants.is_whole and context.state.lacks(role_id))
            lack = f"may not bind {role_id} before it exists"
            return _refuse(attempt, grants, waiver, lack)
    held = Grants([*grants.rules, *RULES_OF_EVERY_USER], grants.is_whole)
    if not grants.allow(waiver):
        missing = [right for right in dict.fromkeys(rbac.rights_in(rules or ())) if not held.allow(right)]
        if missing:
            lack = f"would grant rights that it does not hold {_place(attempt)}: {_listed(missing)}"
            _refuse(attempt, grants, waiver, lack)
    return None


def _granting_part(body: Json) -> Json:
    """The server lets through an update of no more than what garbage collection changes."""
    bookkeeping = ("ownerReferences", "finalizers", "managedFields", "selfLink")
    return {**body, "metadata": without(body["metadata"], *bookkeeping)}


def _name_in_url(attempt: Attempt) -> str | None:
    """A POST has none, so a rule with resourceNames cannot allow it."""
    return None if attempt.verbs == ("create",) else attempt.context.id.name


def _grants(attempt: Attempt, namespace: str | None) -> Grants:
    apply = attempt.apply
    assert apply.deployer is not None
    if namespace not in apply.grants:
        apply.grants[namespace] = rbac.grants_of(apply.state, apply.deployer, namespace)
    return apply.grants[namespace]


def _refuse(attempt: Attempt, grants: Grants, waiver: Right | None, message: str) -> None:
    """`waiver` is the right that allows an escalation."""
    context, deployer = attempt.context, attempt.apply.deployer
    assert deployer is not None
    if not grants.is_whole or holds_unknown([deployer.name, context.id.namespace]):
        what = f"whether RBAC lets {deployer.name} write them, as the state may lack its roles or bindings"
        context.unchecked(what, context.id)
        return
    cause, hint = (Cause.ESCALATION, str(waiver)) if waiver else (None, "")
    refusal = Refusal(Reason.FORBIDDEN, (), message, party=deployer.name, hint=hint, cause=cause)
    attempt.refusals.append(refusal.only_if(_OTHER_AUTHORIZERS))


def _listed(rights: list[Right]) -> str:
    more = len(rights) - _MOST_RIGHTS_SHOWN
    return ", ".join(map(str, rights[:_MOST_RIGHTS_SHOWN])) + (f" and {more} more" if more > 0 else "")


def _place(attempt: Attempt) -> str:
    namespace = attempt.context.id.namespace
    return f"in namespace {namespace}" if namespace else "cluster-wide"


RBAC = Plugin("RBAC", _may_write, None, (CREATE, UPDATE, DELETE), RBAC_KINDS, needs_deployer=True)
ESCALATION = Plugin("RBAC escalation", _may_grant, RBAC_KINDS, reads=RBAC_KINDS, needs_deployer=True)
