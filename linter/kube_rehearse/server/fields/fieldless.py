"""A type with no fields takes any in a server-side apply, and the server then drops them with no error."""

from kube_rehearse.model.values import Json, dig_list, dig_map, with_value

_STATUS = ("subresources", "status")


def without_stray_fields(crd: Json) -> Json:
    """A CRD's status subresource is the one such type that people write."""
    versions = dig_list(crd, "spec", "versions")
    emptied = [with_value(one, _STATUS, {}) if dig_map(one, *_STATUS) else one for one in versions]
    return crd if emptied == versions else with_value(crd, ("spec", "versions"), emptied)
