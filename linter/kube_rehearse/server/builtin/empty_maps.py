"""The server stores an empty map as none. Where it then compares the two exactly, they differ."""

from kube_rehearse.model.values import Json, dig, without
from kube_rehearse.server.builtin.review import Review
from kube_rehearse.server.builtin.updates import changed


def without_empty(body: Json, key: str) -> Json:
    return without(body, key) if body.get(key) == {} else body


def refuse_if_changed(key: str, message: str, review: Review) -> None:
    if review.new.get(key) == {} and not dig(review.old, key):
        review.refuse_change((key,), "must be left out and not empty, or the server counts it as a change")
    elif changed((key,), review):
        review.refuse_change((key,), message)
