"""Answers a chart's `lookup` calls without giving helm the cluster, so that helm cannot write to it.

Each call is turned into an `include` of a template that holds the answers known so far. A new question makes
that template fail and name the question; we read the object and render again.
"""

import base64
import json
import re
from collections.abc import Iterable
from pathlib import PurePosixPath
from typing import Any

from kube_rehearse.manifests.charts.actions import with_calls_rewritten
from kube_rehearse.manifests.charts.files import ChartFiles
from kube_rehearse.model.objects import SECRET, id_of
from kube_rehearse.model.redaction import texts_in
from kube_rehearse.model.releases import ReleaseRecord
from kube_rehearse.model.sources import Input
from kube_rehearse.model.values import Json, Unknown, dig_maps, dig_text

Question = tuple[str, str, str, str]
"""The API version, kind, namespace and name."""

_SHORTEST_SECRET = 8
"""Shorter text is too likely to be an ordinary word."""
_NAMES = ("name", "namespace", "labels", "matchLabels", "selector")
"""A Secret's user name is often a part of these too."""
_QUESTION = re.compile(r"rehearse-lookup:([A-Za-z0-9+/=]+)")
_DISPATCH = """{{- define "rehearse.lookup" -}}
{{- $question := .asked | toStrings | join "\\n" | b64enc -}}
{{- if has $question (list %s) }}{{ include (print "rehearse.lookup." $question) . }}
{{- else }}{{ fail (print "rehearse-lookup:" $question) }}{{ end -}}
{{- end -}}
{{- define "rehearse.piped" -}}
{{- $call := dict "asked" . }}{{ include "rehearse.lookup" $call }}{{ toJson $call.found -}}
{{- end -}}"""
_ANSWER = '{{- define "rehearse.lookup.%s" }}{{ $_ := set . "found" %s }}{{ end -}}'


def asking_the_cluster(template: bytes) -> bytes:
    def rewrite(arguments: bytes, is_piped: bool) -> bytes:
        if is_piped:
            return b'list%s | include "rehearse.piped" | fromJson ' % arguments
        # `include` gives only text, so the answer comes back in the mapping that it was given.
        call = b'($rehearse := dict "asked" (list%s))' % arguments
        return b'(first (list %s (include "rehearse.lookup" $rehearse))).found ' % call

    return with_calls_rewritten(template, b"lookup", rewrite)


def answer_files(answers: dict[Question, Json]) -> ChartFiles:
    """One file for each answer, as Helm limits a file's size."""
    encoded = {base64.b64encode("\n".join(one).encode()).decode(): body for one, body in answers.items()}
    texts = [
        _DISPATCH % " ".join(f'"{question}"' for question in encoded),
        *(_ANSWER % (question, _literal(body)) for question, body in encoded.items()),
    ]
    return {PurePosixPath(f"templates/_rehearse_{at}.tpl"): text.encode() for at, text in enumerate(texts)}


def question_in(said: str) -> Question | None:
    found = _QUESTION.search(said)
    parts = base64.b64decode(found[1] + "==").decode(errors="replace").split("\n") if found else []
    return (parts[0], parts[1], parts[2], parts[3]) if len(parts) == 4 else None


def hide_copied_secrets(rendered: Input, answers: Iterable[Json], stored: ReleaseRecord | None) -> None:
    """A chart may copy a Secret's value into an object whose changes are shown. A new copy is unknown."""
    secrets = [
        body.get("data")
        for answer in answers
        if dig_text(answer, "kind").startswith("Secret")
        for body in dig_maps(answer, "items") or [answer]
    ]
    texts = {text for text in texts_in(secrets) if len(text) >= _SHORTEST_SECRET}
    if not texts:
        return
    unchanged = set(texts_in(list(stored.objects))) if stored else set()

    def hidden(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: item if key in _NAMES else hidden(item) for key, item in value.items()}
        if isinstance(value, list):
            return [hidden(item) for item in value]
        is_copy = isinstance(value, str) and value not in unchanged and any(text in value for text in texts)
        return Unknown("(from a Secret)") if is_copy else value

    for manifest in rendered.manifests:
        if id_of(manifest.body).group_kind != SECRET:
            manifest.body = hidden(manifest.body)


def _literal(value: Any) -> str:
    """Template code for a value. `fromJson` would turn every integer into a float."""
    if isinstance(value, dict):
        return "(dict{})".format("".join(f" {_literal(key)} {_literal(item)}" for key, item in value.items()))
    if isinstance(value, list):
        return "(list{})".format("".join(f" {_literal(item)}" for item in value))
    text = json.dumps(value, ensure_ascii=False)
    return f"(int64 {text})" if type(value) is int else "nil" if value is None else text
