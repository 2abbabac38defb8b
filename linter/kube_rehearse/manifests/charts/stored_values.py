"""What an upgrade takes from the values of the revision that it starts from."""

import re
from typing import Any, NamedTuple

from kube_rehearse.manifests.charts.request import ChartRequest, ValuesFile
from kube_rehearse.model.helm import History, is_in_crds_folder
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.releases import ReleaseRecord
from kube_rehearse.model.sources import Input, Manifest, Origin
from kube_rehearse.model.values import Json, Unknown, dig_map, with_value, without

_LIST_SET_BY_INDEX = re.compile(r"(?:^|,)([\w.-]+)\[")
_HAS_KEY = re.compile(rb"(?m)^[^#\n]*:")


class Reused(NamedTuple):
    values: Json | None = None
    """They go under the request's own."""
    defaults: Json | None = None
    """They take the place of the chart's values.yaml."""
    masked_in: ReleaseRecord | None = None
    """The record whose values the upgrade would take, if a snapshot left them out."""
    lacks_defaults: bool = False


def reused_by(request: ChartRequest, history: History) -> Reused:
    record = history.base
    if record is None or request.reuse == "reset":
        return Reused()
    if request.reuse == "reuse-if-none-given" and _gives_values(request):
        return Reused()
    if record.values is None:
        return Reused(masked_in=record)
    values = record.values
    # Helm makes `--set list[0].a=1` a list of its own first, which then replaces the stored one whole.
    for flag, setting in request.settings:
        for key in _LIST_SET_BY_INDEX.findall(setting) if flag != "set-literal" else ():
            values = _without_path(values, key.split("."))
    if request.reuse != "reuse":
        return Reused(values)
    if record.chart_values is None:
        return Reused(values, lacks_defaults=True)
    return Reused(values, _without_nulled(record.chart_values, record.values))


def _without_nulled(defaults: Json, values: Json) -> Json:
    return {
        key: _without_nulled(default, dig_map(values, key)) if isinstance(default, dict) else default
        for key, default in defaults.items()
        if key not in values or values[key] is not None
    }


def _gives_values(request: ChartRequest) -> bool:
    """A file with only comments in it gives none."""
    given = (_HAS_KEY.search(one.data) if isinstance(one, ValuesFile) else one for one in request.values)
    return bool(request.settings) or any(given)


def _without_path(values: Json, path: list[str]) -> Json:
    *parents, last = path
    holder = dig_map(values, *parents)
    if last not in holder:
        return values
    return with_value(values, tuple(parents), without(holder, last)) if parents else without(values, last)


def unknown_where_it_differs(rendered: Input, record: ReleaseRecord, origin: Origin) -> list[Manifest]:
    """Without the stored values, no difference from the stored manifest can be laid to the new chart."""
    new = {id_of(manifest.body): manifest for manifest in rendered.manifests}
    kept = [manifest for manifest in rendered.manifests if is_in_crds_folder(manifest.origin.template)]
    for body in record.objects:
        twin = new.get(id_of(body))
        if twin and twin.body["apiVersion"] == body["apiVersion"]:
            kept.append(Manifest(_blurred(body, twin.body), twin.origin))
        else:
            kept.append(twin or Manifest(body, origin))
    return kept


def _blurred(stored: Any, new: Any) -> Any:
    if isinstance(stored, dict) and isinstance(new, dict):
        return {key: _blurred(item, new.get(key)) for key, item in stored.items()}
    if isinstance(stored, list) and isinstance(new, list) and len(stored) == len(new):
        return [_blurred(*pair) for pair in zip(stored, new, strict=True)]
    are_scalars = all(isinstance(one, str | int | float) for one in (stored, new))
    return Unknown(new) if are_scalars and stored != new else stored
