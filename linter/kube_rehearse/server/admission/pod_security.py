"""Pod Security admission: the level and version that a Namespace's labels ask of its pods."""

import re
from typing import NamedTuple

from kube_rehearse.model.objects import NAMESPACE, ObjectId, labels_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Cause, Force, Reason, Refusal
from kube_rehearse.model.values import Json, Unknown, dig, dig_map
from kube_rehearse.model.workloads import TEMPLATE_PATHS, containers_of
from kube_rehearse.server.admission.plugin import Attempt, Plugin
from kube_rehearse.server.unknowns import known
from kube_rehearse_schemas.openapi import OLDEST

_PREFIX = "pod-security.kubernetes.io/"
ENFORCE, _WARN, _AUDIT = (_PREFIX + mode for mode in ("enforce", "warn", "audit"))
_LEVELS = ("privileged", "baseline", "restricted")
_VERSION = re.compile(r"latest|v1\.(0|[1-9][0-9]{0,17})")


class _Standard(NamedTuple):
    level: str
    version: str

    def __str__(self) -> str:
        return f"{self.level}:{self.version}"


def _standard(labels: Json, mode: str) -> _Standard:
    """A label that does not parse counts as the strictest, but only for `enforce`."""
    level, version = known(labels, mode), known(labels, f"{mode}-version")
    if level not in _LEVELS:
        level = "restricted" if mode == ENFORCE and level is not None else "privileged"
    return _Standard(level, version if isinstance(version, str) and _VERSION.fullmatch(version) else "latest")


def _admit(attempt: Attempt) -> None:
    labels = labels_of(attempt.namespace)
    if ENFORCE not in labels and _WARN not in labels:
        return
    path = TEMPLATE_PATHS[attempt.context.id.group_kind]
    if attempt.old is not None and _deciding_part(attempt.old, path) == _deciding_part(attempt.body, path):
        return
    # The server only warns of a template. What its pods run into is for their controller to find.
    denials = _violations(attempt, path, _standard(labels, ENFORCE))
    for refusal in () if path else denials:
        attempt.deny(refusal)
    if not denials and (path or attempt.request):
        warnings = _violations(attempt, path, _standard(labels, _WARN))
        attempt.refusals += [refusal._replace(force=Force.TOLERATED, caveat="") for refusal in warnings]


def _deciding_part(body: Json, path: FieldPath) -> object:
    """A running Pod is judged again only when one of its images changes."""
    return dig(body, *path) if path else [one.get("image") for one in containers_of(dig_map(body, "spec"))]


def _violations(attempt: Attempt, path: FieldPath, standard: _Standard) -> list[Refusal]:
    if standard.level == "privileged":
        return []
    from kube_rehearse.server.admission.pod_security_standards import violations

    context, pod = attempt.context, known(attempt.body, *path) or {}
    running = (context.state.version or context.version)[1]
    minor = running if standard.version == "latest" else min(running, int(standard.version[3:]))
    found = violations(pod, standard.level, minor, context)
    # Without the server's version, only what every version forbids is certain.
    certain = (
        found if context.state.version else violations(pod, standard.level, min(minor, OLDEST[1]), context)
    )
    namespace_id = ObjectId(*NAMESPACE, None, context.id.namespace or "")
    refusals = []
    for violation in found:
        refusal = Refusal(
            Reason.ADMISSION_DENIED,
            (*path, *violation.path),
            violation.message,
            culprit=namespace_id,
            party=str(standard),
            hint=violation.remedy,
            cause=Cause.POD_SECURITY,
        )
        refusals.append(
            refusal if violation in certain else refusal.only_if("the server's version is not known")
        )
    return refusals


def _check_labels(attempt: Attempt) -> None:
    faults = _label_faults(labels_of(attempt.body))
    if faults != _label_faults(labels_of(attempt.old)):
        for key, value, message in faults:
            attempt.deny(Refusal(Reason.INVALID, ("metadata", "labels", key), message, new=value))


def _label_faults(labels: Json) -> list[tuple[str, str, str]]:
    tests = [
        test
        for mode in (ENFORCE, _AUDIT, _WARN)
        for test in (
            (mode, _LEVELS.__contains__, "must be privileged, baseline or restricted"),
            (f"{mode}-version", _VERSION.fullmatch, "must be latest, or a version such as v1.34"),
        )
    ]
    return [
        (key, labels[key], message)
        for key, is_valid, message in tests
        if key in labels and not isinstance(labels[key], Unknown) and not is_valid(labels[key])
    ]


POD_SECURITY = Plugin("PodSecurity", _admit, TEMPLATE_PATHS)
NAMESPACE_LABELS = Plugin("PodSecurity", _check_labels, [NAMESPACE])
