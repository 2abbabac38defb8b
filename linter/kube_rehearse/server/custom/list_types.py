"""Sets and keyed lists hold no item twice."""

import json
from collections.abc import Iterator

from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.values import dig, holds_unknown
from kube_rehearse.server.custom.correlation import Place, places_with
from kube_rehearse.server.custom.schemas import LIST_TYPE, MAP_KEYS


def check_list_types(root: Place) -> Iterator[Refusal]:
    for place in places_with(LIST_TYPE, root):
        if not isinstance(place.value, list) or len(place.value) < 2:
            continue
        keys = place.schema.get(MAP_KEYS, ())
        message = f"has the same {' and '.join(keys)} as an earlier item" if keys else "is listed twice"
        seen = set()
        for index, item in enumerate(place.value):
            identity = [dig(item, key) for key in keys] if keys else item
            text = json.dumps(identity, sort_keys=True)
            if text in seen and not holds_unknown(identity) and not (keys and isinstance(item, str)):
                yield Refusal(Reason.INVALID, (*place.path, index), message)
            seen.add(text)
