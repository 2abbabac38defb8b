"""The manifest that each object was last applied from."""

from functools import cached_property

from kube_rehearse.model.helm import history_of, release_of
from kube_rehearse.model.objects import ObjectId, id_of
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.values import Json, dig_text
from kube_rehearse.server.merge import last_applied
from kube_rehearse.server.merge.errors import MergeError


class PreviousManifests:
    """From the Helm release, else the base, else the last-applied annotation."""

    def __init__(self, rehearsal: Rehearsal) -> None:
        self._rehearsal = rehearsal

    def of(self, key: ObjectId) -> Json | None:
        if self._stated is not None:
            return self._stated.get(key) or self._stated.get(key._replace(namespace=None))
        try:
            body = last_applied.read(self._rehearsal.before.get(key) or {})
        except MergeError:
            return None
        # Anyone can write the annotation, and a copied object holds that of its original.
        is_its_own = (
            body and dig_text(body, "apiVersion") and id_of(body)._replace(namespace=key.namespace) == key
        )
        return body if is_its_own else None

    @cached_property
    def _stated(self) -> dict[ObjectId, Json] | None:
        rehearsal = self._rehearsal
        if rehearsal.options.profile.keeps_release:
            record = history_of(release_of(rehearsal.options, rehearsal.before), rehearsal.before).base
            return {id_of(body): body for body in (record.objects if record else ())}
        if rehearsal.previous is not None:
            return {id_of(one.body): one.body for one in rehearsal.previous.input.manifests}
        return None
