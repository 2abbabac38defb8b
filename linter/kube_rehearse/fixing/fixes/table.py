"""Which fix answers which rule."""

from collections.abc import Callable, Iterable

from kube_rehearse.fixing.fixes.apis import rename_api
from kube_rehearse.fixing.fixes.duplicates import keep_one_definition
from kube_rehearse.fixing.fixes.kustomized_duplicates import keep_one_resource
from kube_rehearse.fixing.fixes.nulls import add_null
from kube_rehearse.fixing.fixes.quotes import quote_scalar
from kube_rehearse.fixing.fixes.replicas import drop_replicas
from kube_rehearse.fixing.fixes.selectors import keep_live_selector
from kube_rehearse.fixing.fixes.stamps import move_stamps
from kube_rehearse.fixing.proposals import Case, Proposal

FIXES: dict[str, Callable[[Case], Iterable[Proposal]]] = {
    "controller-field-overwritten": drop_replicas,
    "duplicate-object": keep_one_definition,
    "field-conflict": drop_replicas,
    "immutable-selector": keep_live_selector,
    "invalid-after-merge": add_null,
    "kustomize-build": keep_one_resource,
    "removed-api": rename_api,
    "revision-churn": move_stamps,
    "schema": quote_scalar,
}
