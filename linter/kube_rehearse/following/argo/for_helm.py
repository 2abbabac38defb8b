"""Rewrites a Go template of an ApplicationSet so that helm evaluates it as the controller does."""

import re

from kube_rehearse.manifests.charts.actions import ACTION, with_calls_rewritten

_STRING_OR_CHAIN = re.compile(rb""""(?:[^"\\]|\\.)*"|`[^`]*`|(?<![\w).$])(\$\w*)?((?:\.[A-Za-z_]\w*){2,})""")
_SLUGIFY_ARGUMENTS = re.compile(rb"(?: +(\d{1,4})\b(?: +(true|false)\b)?)?(.*)", re.DOTALL)
# Argo CD adds these two functions to Sprig's. Helm lacks them, so each becomes a named template.
_NORMALIZE = b"""{{ define "normalize" -}}
{{ regexReplaceAll "[^-a-z0-9.]" (lower .) "-" | trunc 253 | trimAll "-." }}
{{- end }}"""
_SLUGIFY = b"""{{ define "slugify %(length)b %(by_word)b" -}}
{{ $slug := include "normalize" . -}}
{{ if not %(by_word)b }}{{ $slug = trunc %(length)b $slug }}{{ end -}}
{{ $slug = regexReplaceAll "[-.]+" $slug "-" | trimAll "-" -}}
{{ if gt (len $slug) %(length)b -}}
{{ $slug = regexReplaceAll "-[^-]*$" (trunc (add1 %(length)b | int) $slug) "" | trunc %(length)b -}}
{{ end }}{{ $slug }}
{{- end }}"""


def rewritten_for_helm(text: str, missing_key_is_error: bool) -> str:
    definitions = {_NORMALIZE: None}

    def slugify(arguments: bytes, _is_piped: bool) -> bytes:
        length, by_word, rest = next(_SLUGIFY_ARGUMENTS.finditer(arguments)).groups()
        settings = {b"length": length or b"50", b"by_word": by_word or b"true"}
        definitions[_SLUGIFY % settings] = None
        return b'include "slugify %(length)b %(by_word)b"' % settings + rest

    original = text.encode(errors="replace")
    if not missing_key_is_error:
        original = ACTION.sub(lambda action: _STRING_OR_CHAIN.sub(_step_by_step, action[0]), original)
    code = with_calls_rewritten(original, b"normalize", lambda rest, _: b'include "normalize"' + rest)
    code = with_calls_rewritten(code, b"slugify", slugify)
    return (code if code == original else code + b"".join(definitions)).decode()


def _step_by_step(found: re.Match[bytes]) -> bytes:
    """Without an `a`, helm fails on `.a.b`, while `(.a).b` has no value, as `.a.b` has in Argo CD."""
    if not found[2]:
        return found[0]
    fields = found[2].split(b".")[1:]
    return b"(" * (len(fields) - 1) + (found[1] or b"") + b"." + b").".join(fields)
