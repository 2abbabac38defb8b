"""Has the user's helm evaluate Go templates, as an ApplicationSet holds them, with Sprig's functions."""

import base64
import re
from collections.abc import Sequence
from pathlib import PurePosixPath

from kube_rehearse.manifests.charts.command import HelmFailedError, HelmTemplate
from kube_rehearse.manifests.charts.errors import ChartRenderError, without_values
from kube_rehearse.manifests.charts.files import CHART_YAML, packed
from kube_rehearse.manifests.charts.values import ValueFlags
from kube_rehearse.manifests.syntax.writing import as_json
from kube_rehearse.model.values import Json

_CHART = b"apiVersion: v2\nname: templates\nversion: 1.0.0\n"
_EVALUATE_EACH = b"""{{- range .Values.batch | fromJsonArray }}
# result: {{ include .template .data | b64enc }}.
{{- end }}
kind: Results
"""
_RESULT = re.compile(r"^# result: (\S*)\.$", re.MULTILINE)
_NO_VALUE = "<no value>"


def evaluate(
    batch: Sequence[tuple[str, Json]], *, missing_key_is_error: bool = False, label: str = "a template"
) -> list[str]:
    """Each template's text with its data as the dot, in one run of helm. ChartRenderError if one fails.

    As in Go, a missing key prints as `<no value>`. Helm has no `missingkey=error`, so that option is
    noticed only where a missing key is printed. No function reaches a cluster, a host or the environment.
    """
    if not batch:
        return []
    names = {text: f"templates/_{at}.tpl" for at, text in enumerate(dict.fromkeys(text for text, _ in batch))}
    files = {
        CHART_YAML: _CHART,
        PurePosixPath("templates/results.yaml"): _EVALUATE_EACH,
        **{PurePosixPath(name): text.encode(errors="replace") for text, name in names.items()},
    }
    # As text, since Helm drops the nulls in values.
    work = as_json([{"template": f"templates/{names[text]}", "data": data} for text, data in batch])
    values = ValueFlags((("set-file", "batch=batch.json"),), {"batch.json": work.encode()})
    try:
        output = HelmTemplate(label, packed(files), "templates", (), values).run()
    except HelmFailedError as failure:
        data = ValueFlags(
            (("values", "batch.json"),), {"batch.json": as_json([one for _, one in batch]).encode()}
        )
        raise ChartRenderError(label, without_values(str(failure), files, data)) from None
    results = [base64.b64decode(result).decode(errors="replace") for result in _RESULT.findall(output)]
    if missing_key_is_error and any(_NO_VALUE in result for result in results):
        raise ChartRenderError(label, "it prints a key that its data lacks, under missingkey=error")
    return results
