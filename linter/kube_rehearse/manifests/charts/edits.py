"""Edits to a copy of a chart, for what `helm template` cannot be told by a flag. No line moves."""

import json
import re
from pathlib import PurePosixPath
from typing import NamedTuple

from kube_rehearse.manifests.charts.actions import with_calls_rewritten
from kube_rehearse.manifests.charts.dependencies import mapping_in
from kube_rehearse.manifests.charts.files import CHART_YAML, ChartFiles, templates_of, within_own_chart
from kube_rehearse.manifests.charts.lookups import asking_the_cluster
from kube_rehearse.manifests.syntax.writing import as_json

API_QUESTION = re.compile(rb'(?<=\.APIVersions\.Has )\s*"([^"\n]+)"')
_REVISION = re.compile(rb"(?<![)\w$.])(?:\$\w*)?(?:\.\w+){0,8}\.Release\.Revision\b")
_REFERENCES = ("$ref", "$dynamicRef", "$recursiveRef", "$schema")
_STANDARD_SCHEMAS = re.compile(r"https?://json-schema\.org/(draft-0[467]/|draft/20(19-09|20-12)/)?schema#?")


class Edits(NamedTuple):
    unserved: frozenset[str] = frozenset()
    """`helm template` claims every API version that it was compiled with, and so these too."""
    revision: int = 1
    """`helm template` always renders revision 1."""
    version: str = ""
    reverses_keys: bool = False
    """`keys` gives a random order. We render a sorted one, and the reverse to see whether it matters."""
    answers_lookup: bool = False


def edited(files: ChartFiles, edits: Edits) -> ChartFiles:
    def answer(question: re.Match[bytes]) -> bytes:
        return b'"not served"' if question[1].decode(errors="replace") in edits.unserved else question[0]

    order = b" | sortAlpha | reverse | toStrings " if edits.reverses_keys else b" | sortAlpha "
    result = dict(files)
    for name, text in templates_of(files):
        if edits.revision != 1 and b".Release.Revision" in text:
            text = _REVISION.sub(b"%d" % edits.revision, text)
        if edits.answers_lookup:
            text = asking_the_cluster(text)
        text = with_calls_rewritten(text, b"keys", lambda arguments, _: b"keys" + arguments + order)
        result[name] = API_QUESTION.sub(answer, text)
    if edits.version:
        result[CHART_YAML] = as_json(mapping_in(files, CHART_YAML) | {"version": edits.version}).encode()
    return result


def is_remote_schema(name: PurePosixPath, data: bytes) -> bool:
    """Helm would fetch whatever a values schema refers to, so such a schema must be left out."""
    if within_own_chart(name) != ("values.schema.json",):
        return False
    references: list[str] = []

    def collect(pairs: list[tuple[str, object]]) -> None:
        references.extend(value for key, value in pairs if key in _REFERENCES and isinstance(value, str))

    try:
        json.JSONDecoder(object_pairs_hook=collect, parse_int=str).raw_decode(
            data.decode(errors="replace").lstrip()
        )
    except json.JSONDecodeError:
        return False  # Helm refuses it too.
    except RecursionError:
        return True
    return not all(one.startswith("#") or _STANDARD_SCHEMAS.fullmatch(one) for one in references)
