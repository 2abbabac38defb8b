"""The baseline: findings that a repository had when it adopted the tool, and lives with for now."""

import json
import os
from collections.abc import Iterable

from kube_rehearse.config.document import FORMAT, CheckedDocument
from kube_rehearse.files import write_atomically
from kube_rehearse.model.findings import Finding
from kube_rehearse.model.policy import Fingerprint

_KEYS = ("target", "rule", "severity", "subject", "field")


def fingerprint(finding: Finding, target: str | None, root: str) -> Fingerprint:
    """It holds no line number. The severity is in it, so that a warning that turns into an error shows."""
    if finding.object:
        subject = "/".join(filter(None, finding.object))
    elif finding.locations:
        subject = os.path.relpath(finding.locations[0].file, root).replace(os.sep, "/")
    else:
        subject = finding.message
    return target or "", finding.rule, finding.severity.value, subject, finding.field or ""


def read_baseline(file: str) -> tuple[Fingerprint, ...]:
    entries = CheckedDocument(file, "baseline.schema.json").value["findings"]
    return tuple(tuple(entry[key] for key in _KEYS) for entry in entries)


def write_baseline(file: str, fingerprints: Iterable[Fingerprint]) -> None:
    """One finding to a line, sorted, so that it merges and diffs well."""
    lines = ",\n".join(
        f"  {json.dumps(dict(zip(_KEYS, each, strict=True)))}" for each in sorted(fingerprints)
    )
    write_atomically(file, f'{{"format": {FORMAT}, "findings": [\n{lines}\n]}}\n'.encode())
