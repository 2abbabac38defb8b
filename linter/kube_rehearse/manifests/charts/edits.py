"""Edits to a copy of a chart, for what `helm template` cannot be told by a flag."""

import json
import re
from collections.abc import Collection
from pathlib import PurePosixPath

from kube_rehearse.manifests.charts.files import ChartFiles, templates_of, within_own_chart
from kube_rehearse_schemas.kinds import BUILTIN_KINDS

API_QUESTION = re.compile(rb'(?<=\.APIVersions\.Has )\s*"([^"\n]+)"')
_REVISION = re.compile(rb"(?<![)\w$.])(?:\$\w*)?(?:\.\w+){0,8}\.Release\.Revision\b")
_STANDARD_SCHEMAS = re.compile(r"https?://json-schema\.org/(draft-0[467]/|draft/20(19-09|20-12)/)?schema#?")


def as_helm_would_run_it(files: ChartFiles, apis: Collection[str], revision: int) -> ChartFiles:
    """`helm template` always renders revision 1, and claims every API version that it was compiled with."""
    unserved = {api_version for api_version, _ in BUILTIN_KINDS}.difference(apis)

    def answer(question: re.Match[bytes]) -> bytes:
        return b'"not served"' if question[1].decode(errors="replace") in unserved else question[0]

    edited = {name: data for name, data in files.items() if not _is_remote_schema(name, data)}
    for name, text in templates_of(files):
        if b".Release.Revision" in text:
            text = _REVISION.sub(b"%d" % revision, text)
        edited[name] = API_QUESTION.sub(answer, text)
    return edited


def _is_remote_schema(name: PurePosixPath, data: bytes) -> bool:
    """Helm would fetch whatever a values schema refers to, so such a schema is left out."""
    if within_own_chart(name) != ("values.schema.json",):
        return False
    remote = False

    def inspect(pairs: list[tuple[str, object]]) -> None:
        nonlocal remote
        for key, value in pairs:
            if key in ("$ref", "$dynamicRef", "$recursiveRef", "$schema") and isinstance(value, str):
                remote = remote or not (value.startswith("#") or _STANDARD_SCHEMAS.fullmatch(value))

    try:
        json.loads(data, object_pairs_hook=inspect)
    except (ValueError, RecursionError):
        return True
    return remote
