"""Writes the proposed entries as a commented config file."""

import json
import re
from collections.abc import Iterator
from typing import Any

from kube_rehearse.discovery.proposals import Proposal, Source
from kube_rehearse.discovery.proposed_config import ProposedConfig

_HEAD = """\
# What `kubectl rehearse` checks. A target is one apply, and its keys are the flags of `check`.
format: 1

# A cluster or target is compared with the current kubeconfig context, or with the older revision in the
# pre-commit hook and the GitHub Action. To choose otherwise, give it, or `defaults`, one of:
#   context: prod    snapshot: snapshots/prod.json    base: origin/main    offline: true
# defaults:
#   kube-version: "1.34"
"""
_FOOT = """\
# fail-on: warning
# rules:
#   revision-churn: error
# ignore:
#   - {rule: selector-overlap, object: Deployment/monitoring/*, reason: upstream chart}
# To accept today's findings, run `kubectl rehearse --write-baseline .rehearse-baseline.json`, and add:
# baseline: .rehearse-baseline.json
"""
_GUESS = "Correct each applier; delete what is never applied."
_HEADINGS = {
    Source.CLUSTER: "Flux or Argo CD. Applications are found on every run; add any new cluster here.",
    Source.KUSTOMIZATION: f"Kustomizations that no other includes. {_GUESS}",
    Source.CHART: "Charts. Correct each release and applier (helm3 or helm4); add a namespace and values.",
    Source.FOLDER: f"Manifest folders. Join those of one apply. {_GUESS}",
}
_BARE = re.compile(r"[A-Za-z][\w./-]*", re.ASCII)
_NOT_TEXT_IF_BARE = frozenset({"y", "n", "yes", "no", "on", "off", "true", "false", "null"})
_LONGEST_LINE = 100
_LONGEST_SIMPLE_KEY = 1000


def config_text(proposed: ProposedConfig) -> str:
    lines = [_HEAD]
    for key, sources in (("clusters", [Source.CLUSTER]), ("targets", list(Source)[1:])):
        section = [line for source in sources for line in _section(proposed, source)]
        is_used = any(one.source in sources for one in proposed.entries)
        lines += [f"{key}:" if is_used else f"# {key}:", *section] if section else []
    return "\n".join([*lines, _FOOT])


def _section(proposed: ProposedConfig, source: Source) -> Iterator[str]:
    entries = [one for one in proposed.entries if one.source is source]
    left_out = [one for one in proposed.left_out if one.source is source and one.keys]
    if entries or left_out:
        yield f"  # {_HEADINGS[source]}"
        yield from (f"  {line}" for entry in entries for line in _entry(entry))
        for entry in left_out:
            yield from ("", f"  # Left out: {_one_line(entry.obstacle)}.")
            yield from (f"  # {line}" for line in _entry(entry))
        yield ""


def _entry(target: Proposal) -> Iterator[str]:
    name = _scalar(target.name)
    yield from (f"{name}:",) if len(name) < _LONGEST_SIMPLE_KEY else (f"? {name}", ":")
    yield from (f"  # {_one_line(remark)}" for remark in target.remarks)
    for key, value in target.keys.items():
        if value:
            yield from _setting(key, value)


def _setting(key: str, value: Any) -> list[str]:
    if not isinstance(value, list):
        return [f"  {key}: {_scalar(value)}"]
    line = f"  {key}: [{', '.join(map(_scalar, value))}]"
    return (
        [line] if len(line) <= _LONGEST_LINE else [f"  {key}:", *(f"    - {_scalar(one)}" for one in value)]
    )


def _scalar(value: str | bool) -> str:
    if isinstance(value, str) and _BARE.fullmatch(value) and value.lower() not in _NOT_TEXT_IF_BARE:
        return value
    return _one_line(json.dumps(value, ensure_ascii=False))


def _one_line(text: str) -> str:
    """With YAML's escapes for line breaks, and for whatever else does not print."""
    return "".join(one if one.isprintable() else f"\\U{ord(one):08x}" for one in text)
