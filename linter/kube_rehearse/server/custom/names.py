"""The server stores a CRD whatever its names, and then accepts only those that are free in its group."""

from collections.abc import Iterator

from kube_rehearse.model.objects import CRD, ObjectId, id_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Cause, Force, Reason, Refusal
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.values import Json, dig_list, dig_map, dig_maps, dig_text, holds_unknown
from kube_rehearse.server.catalog import condition_of

# The names of each line must differ from one another throughout the group.
_NAME_FIELDS = (("plural", "singular", "shortNames"), ("kind", "listKind"))
_CONDITIONS = ("NamesAccepted", "Established")


def with_accepted_names(new: Json, old: Json | None, state: ClusterState) -> Json:
    """The CRD's status once the server has looked at its names. One that was established stays so."""
    taken = {path[0] for path, _ in _conflicts(new, old, state)}
    names, before = dig_map(new, "spec", "names"), _accepted_names(old)
    accepted = {key: value for key, value in names.items() if key not in taken}
    accepted |= {key: before[key] for key in taken if key in before}
    was_established = old is not None and condition_of(old, "Established").get("status") != "False"
    conditions = [one for one in dig_maps(old, "status", "conditions") if one.get("type") not in _CONDITIONS]
    conditions += [
        {**condition_of(old, name), "type": name, "status": str(holds)}
        for name, holds in zip(_CONDITIONS, (not taken, was_established or not taken), strict=True)
    ]
    return {**dig_map(old, "status"), "conditions": conditions, "acceptedNames": accepted}


def check_names(new: Json, old: Json | None, state: ClusterState) -> Iterator[Refusal]:
    for path, holder in _conflicts(new, old, state):
        whose = "another of its own names" if holder == id_of(new) else f"a name of {holder}"
        message = f"is {whose}, so the server stores the CRD and does not accept its names"
        yield Refusal(
            Reason.INVALID,
            ("spec", "names", *path),
            message,
            force=Force.TOLERATED,
            culprit=holder,
            hint="choose a name that is free in the group; until then, the new names are not served",
            cause=Cause.NAMES_NOT_ACCEPTED,
        )


def _conflicts(new: Json, old: Json | None, state: ClusterState) -> Iterator[tuple[FieldPath, ObjectId]]:
    names, own = dig_map(new, "spec", "names"), _accepted_names(old)
    if holds_unknown([id_of(new).name, names, own]):
        return
    found = state.table.find(CRD, _group_of, dig_text(new, "spec", "group"))
    group = {crd_id: crd for crd_id, crd in found if not holds_unknown(crd_id.name)}
    for keys in _NAME_FIELDS:
        holders = {
            name: crd_id
            for crd_id, crd in group.items()
            for key in keys
            for name in _at(_accepted_names(crd), key)
        }
        for key in keys:
            for index, name in enumerate(_at(names, key)):
                if name in holders and name not in _at(own, key):
                    yield (key, index) if key == "shortNames" else (key,), holders[name]


def _accepted_names(crd: Json | None) -> Json:
    return dig_map(crd, "status", "acceptedNames") or dig_map(crd, "spec", "names")


def _at(names: Json, key: str) -> list[str]:
    return [name for name in dig_list(names, key) or [names.get(key)] if name and isinstance(name, str)]


def _group_of(crd: Json) -> list[str]:
    return [dig_text(crd, "spec", "group")]
