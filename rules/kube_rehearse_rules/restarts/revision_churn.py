import re
from collections import defaultdict
from collections.abc import Iterator
from itertools import islice

from kube_rehearse.model.changes import Change, changes
from kube_rehearse.model.display import count, show_change, some
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.paths import FieldPath, format_path, translate
from kube_rehearse.model.references import references_of
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.rules import Problem, Spot, rule
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Json, dig_map, dig_text
from kube_rehearse.model.workloads import ROLLING_KINDS, TEMPLATE, containers_of, pods_replaced, template_of
from kube_rehearse_rules.common.config_changes import ChecksumSources, changed_keys
from kube_rehearse_rules.common.explaining import MOST_SPOTS
from kube_rehearse_rules.common.stamps import Stamp, looks_random, template_stamps

EXPLANATION = """
Every change in a pod template replaces the pods. Here the only changes are revision stamps: labels,
annotations or env values that hold a chart version, a build or deployment id, a commit, a timestamp or a
random value. The same image restarts with the same settings, and will again on every release.

A config checksum counts as a stamp when it moves only because the ConfigMap or Secret that it covers has a
new chart label. With `--chart` the chart is rendered twice, and any value that differs between the two
renders is reported, checksums and generated certificates included.

The rule stays quiet when the restart has a purpose: something else in the template changes too, the data that
the pods read changes, `restartedAt` asks for it, or the image tag is `latest`. With no cluster state, a stamp
in a template is a note.

Move the stamp to the workload's own metadata. Removing it from the template costs one last restart.
"""
_REMEDY = (
    "move the stamp from the pod template to the workload's own metadata; that costs one last restart, "
    "and whatever reads it from the pods no longer finds it"
)
_CHECKSUM_REMEDY = (
    'hash only the data, as in `(include "..." . | fromYaml).data | toJson | sha256sum`; '
    "that costs one last restart"
)
_CHECKSUM_NAME = re.compile("checksum|hash|sha256|digest", re.IGNORECASE)
_DIGEST = re.compile("[0-9a-f]{8,128}")
_RENDER_REMEDY = (
    "pass a fixed value, or reuse the live one with Helm's lookup; the change to it costs one last update"
)


@rule("revision-churn", Severity.WARNING, "Pods restart only because of a revision stamp.", EXPLANATION)
def revision_churn(rehearsal: Rehearsal) -> Iterator[Problem]:
    stamped: dict[str, list[Spot]] = defaultdict(list)
    explained, sources = set(), ChecksumSources(rehearsal)
    for step in rehearsal.steps_of(*ROLLING_KINDS):
        starts_pods = step.restarts or step.before is None
        if not starts_pods or _pulls_at_every_start(step.after):
            continue
        if (
            step.restarts
            and (stamps := _only_stamps_change(step, rehearsal, sources))
            and not _config_changes(step, rehearsal)
            and not _more_follows(step, rehearsal)
        ):
            explained.add(step)
            yield _needless_restart(step, stamps, rehearsal)
        elif step.before is None and step.action is Action.UNKNOWN:
            for stamp in template_stamps(step.after):
                stamped[f"{stamp} ({stamp.what})"].append(Spot(step, stamp.path))
    for name, spots in stamped.items():
        owners = some(dict.fromkeys(spot.step.id for spot in spots), 3)
        message = f"{name} restarts the pods of {owners} whenever it changes"
        yield Problem(message, _REMEDY, tuple(spots[:MOST_SPOTS]), Severity.NOTE)
    if rehearsal.input.unstable:
        yield from _unstable_values(rehearsal, explained)


def _only_stamps_change(step: Step, rehearsal: Rehearsal, sources: ChecksumSources) -> dict[Stamp, Change]:
    """Empty if anything else changes too, or if stamps are only removed."""
    old_stamps = {(stamp.place, stamp.name) for stamp in template_stamps(step.before)}
    new_stamps = {stamp.path: stamp for stamp in template_stamps(step.after)}
    found, checksums = {}, {}
    for change in _template_changes(step):
        place, name = _place_and_name(change, step)
        if change.new is None and (place, name) in old_stamps:
            continue
        stamp = new_stamps.get(change.path) or new_stamps.get((*change.path, "value"))
        if _is_unstable(step, change.path, rehearsal):
            stamp = Stamp(change.path, place, name, "differs on every render")
        elif stamp is None and place == "annotation" and looks_random(name, change.old, change.new):
            stamp = Stamp(change.path, place, name, "random value")
        if stamp is not None:
            found[stamp] = change
        elif _is_checksum(name, change):
            checksums[Stamp(change.path, place, name, "checksum")] = change
        else:
            return {}
    if checksums:
        if not (covered := sources.stamp_behind(step, len(checksums))):
            return {}
        found |= {stamp._replace(covers=covered): change for stamp, change in checksums.items()}
    return found


def _is_checksum(name: str, change: Change) -> bool:
    is_digest = all(isinstance(value, str) and _DIGEST.fullmatch(value) for value in change[1:])
    return is_digest and _CHECKSUM_NAME.search(name) is not None


def _template_changes(step: Step) -> Iterator[Change]:
    """A container's first variables, or its last, are taken one by one like any others."""
    for change in changes(template_of(step.before), template_of(step.after), TEMPLATE):
        if change.path[-1] == "env" and None in (change.old, change.new):
            yield from changes(change.old or [], change.new or [], change.path)
        else:
            yield change


def _place_and_name(change: Change, step: Step) -> tuple[str, str]:
    match change.path[len(TEMPLATE) :]:
        case ("metadata", "labels" | "annotations" as place, name):
            return str(place)[:-1], str(name)
        case ("spec", _, _, "env", _):
            return "env", dig_text(change.new or change.old, "name")
        case ("spec", _, _, "env", _, "value"):
            return "env", dig_text(step.after, *change.path[:-1], "name")
    return "field", format_path(change.path)


def _is_unstable(step: Step, path: FieldPath, rehearsal: Rehearsal) -> bool:
    unstable = rehearsal.input.unstable.get(step.manifest) if step.manifest else None
    return bool(step.manifest and unstable and translate(path, step.after, step.manifest.body) in unstable)


def _pulls_at_every_start(workload: Json | None) -> bool:
    """Whether a restart may bring a new build under the same image name."""
    for container in containers_of(dig_map(template_of(workload), "spec")):
        image = dig_text(container, "image")
        tag = image.rpartition("/")[2].partition(":")[2]
        moving = container.get("imagePullPolicy") == "Always" and not any(map(str.isdigit, tag))
        if "@" not in image and (tag in ("", "latest") or moving):
            return True
    return False


def _config_changes(step: Step, rehearsal: Rehearsal) -> bool:
    keys_read: dict[ObjectId, set[str | int | None]] = defaultdict(set)
    for read in references_of(step.id, step.after):
        keys_read[read.target].add(read.part)
    for source_id, wanted in keys_read.items():
        for source in rehearsal.steps_by_object.get(source_id, ()):
            unstable = rehearsal.input.unstable.get(source.manifest, []) if source.manifest else []
            keys = changed_keys(source).keys() - {path[-1] for path in unstable}
            if source.action is not Action.REJECT and keys and (None in wanted or keys & wanted):
                return True
    return False


def _more_follows(step: Step, rehearsal: Rehearsal) -> bool:
    """The move to server-side apply sends a manifest twice, and its removals come with the second."""
    return step.manifest is not None and rehearsal.last_step_of[step.manifest] is not step


def _needless_restart(step: Step, stamps: dict[Stamp, Change], rehearsal: Rehearsal) -> Problem:
    pods = pods_replaced(step.id, step.before, step.after)
    replaced = "all its pods" if pods is None else count(pods, "pod")
    details = tuple(
        (
            stamp.place,
            f"{stamp.name}: {show_change(step.id, path, old, new)} ({stamp.what})",
        )
        for stamp, (path, old, new) in islice(stamps.items(), MOST_SPOTS)
    )
    rendered = any(_is_unstable(step, stamp.path, rehearsal) for stamp in stamps)
    remedies = (_CHECKSUM_REMEDY if stamp.covers else _REMEDY for stamp in stamps)
    return Problem(
        f"{step.id} restarts {replaced} only because of {some(stamps)}",
        _RENDER_REMEDY if rendered else ". Also ".join(dict.fromkeys(remedies)),
        tuple(Spot(step, stamp.path) for stamp in islice(stamps, MOST_SPOTS)),
        Severity.NOTE if rendered and rehearsal.input.uses_lookup else None,
        details,
    )


def _unstable_values(rehearsal: Rehearsal, explained: set[Step]) -> Iterator[Problem]:
    lookup = (("not certain", "the chart uses lookup, which finds nothing while it is only rendered"),)
    for step in rehearsal.steps:
        paths = rehearsal.input.unstable.get(step.manifest) if step.manifest else None
        if paths and not step.hook and step not in explained:
            yield Problem(
                f"{step.id} comes out differently on every render: {some(map(format_path, paths), 3)}",
                _RENDER_REMEDY,
                tuple(Spot(step, path) for path in paths[:MOST_SPOTS]),
                Severity.NOTE if rehearsal.input.uses_lookup else None,
                lookup if rehearsal.input.uses_lookup else (),
            )
