"""The wording of what can be wrong with a file."""

import json
from collections.abc import Iterator
from typing import Any

from kube_rehearse.manifests.dialects import Dialect
from kube_rehearse.manifests.origins import TextOrigin, is_plainly_public, locate_in_text
from kube_rehearse.manifests.syntax.errors import LimitError, ParseError
from kube_rehearse.manifests.syntax.parsed import DuplicateKey, Place
from kube_rehearse.manifests.syntax.scalars import Grammar
from kube_rehearse.model.display import HIDDEN, count, some
from kube_rehearse.model.findings import Location, Severity
from kube_rehearse.model.patterns import lazy_pattern
from kube_rehearse.model.secrets import is_key_name
from kube_rehearse.model.sources import ReadProblem
from kube_rehearse.model.values import dig_text

PARSE_ERROR = "parse-error"
UNRENDERED_TEMPLATE = "unrendered-template"
DUPLICATE_KEY = "duplicate-key"
NOT_A_MANIFEST = "not-a-manifest"
INPUT_LIMIT = "input-limit"
KUSTOMIZE_BUILD = "kustomize-build"

_KEY_AND_WORD = lazy_pattern(r"""\S+: +(?:[\w./+-]+|"[^"]*"|'[^']*')""")
_ACTION = lazy_pattern(r"\{\{|\{%")
_ACTION_ON_ITS_OWN_LINE = lazy_pattern(r"\{\{|\{%| *\{[{%]-? *(?:if|range|with|include|toYaml|for)\b")


def unreadable(origin: TextOrigin, error: ParseError, dialect: Dialect) -> ReadProblem:
    location = _locate(origin, Place(error.line, error.column, 1))
    if isinstance(error, LimitError):
        return past_limit(error.message, location)
    if action := _template_action(origin, error):
        return ReadProblem(
            UNRENDERED_TEMPLATE,
            Severity.ERROR,
            f"{origin.file} is a template that has not been rendered",
            "give a chart with --chart, or pipe the rendered text to `-f -`; "
            "if the braces are meant literally, quote the value",
            _locate(origin, action),
        )
    message = f"{origin.file} cannot be parsed: {error.message}"
    nearby = origin.document.line_text(max(error.line - 1, 0)) + origin.document.line_text(error.line)
    if "\xa0" in nearby:
        message += "; a no-break space (U+00A0) on or just above this line is no space to YAML"
    remedy = f"mend the text; until then {dialect.after_bad_file}"
    return ReadProblem(PARSE_ERROR, Severity.ERROR, message, remedy, location)


def past_limit(reason: str, location: Location) -> ReadProblem:
    message = f"{location.file} was not checked: {reason}"
    remedy = "split the file or write the values out plainly; the limit is far above what real manifests need"
    return ReadProblem(INPUT_LIMIT, Severity.ERROR, message, remedy, location)


def duplicate_key(origin: TextOrigin, duplicate: DuplicateKey, dialect: Dialect) -> ReadProblem:
    refused = dialect.grammar is Grammar.KUSTOMIZE
    outcome = dialect.after_bad_file if refused else f"{dialect.reader} keeps only this last value"
    is_named = is_plainly_public(origin.document) or is_key_name(duplicate.key)
    name = json.dumps(duplicate.key[:80], ensure_ascii=False) if is_named else HIDDEN
    earlier = origin.document.line + duplicate.earlier_line + 1
    tolerated = Severity.NOTE if _repeats_its_value(origin, duplicate) else Severity.WARNING
    return ReadProblem(
        DUPLICATE_KEY,
        Severity.ERROR if refused else tolerated,
        f"the key {name} is already set on line {earlier}, and {outcome}",
        "delete the earlier one, which changes nothing, or join the two if both were meant; "
        "if they belong to two objects, put `---` between them",
        _locate(origin, Place(duplicate.line, duplicate.column, len(duplicate.key))),
    )


def _repeats_its_value(origin: TextOrigin, duplicate: DuplicateKey) -> bool:
    """Then nothing is lost. Charts do it all the time, with labels from two helpers."""
    first, last = (origin.document.line_text(n).strip() for n in (duplicate.earlier_line, duplicate.line))
    # Two objects with no `---` between them repeat their first keys too.
    is_nested = duplicate.column > 0 and duplicate.earlier_line != duplicate.line
    return is_nested and first == last and _KEY_AND_WORD.fullmatch(last) is not None


def unread_text(origin: TextOrigin, line: int, dialect: Dialect) -> ReadProblem:
    mend = "start a new document with `---`, or indent this line like the first"
    if "\r---" in origin.document.text:
        mend = "save the file with LF or CRLF line ends: after a lone CR, `---` starts no document"
    return ReadProblem(
        PARSE_ERROR,
        Severity.WARNING,
        f"the document has ended, so {dialect.reader} silently drops the text from here to the next one",
        f"{mend}; what was dropped will then be applied",
        _locate(origin, Place(line, 0, 1)),
    )


def not_an_object(origin: TextOrigin, value: Any, dialect: Dialect) -> ReadProblem:
    what = "item" if origin.path else "document"
    if isinstance(value, dict):
        missing = [field for field in ("apiVersion", "kind") if not dig_text(value, field)]
        reason = f"it needs {' and '.join(missing)}, as text"
        location = origin.locate((missing[0],))
    else:
        reason = "it is a list without `kind: List`" if isinstance(value, list) else "it is not a mapping"
        location = origin.locate(())
    message = f"this {what} is not a Kubernetes object: {reason}"
    remedy = f"complete it or take it out of the input; {dialect.reader} fails on it"
    return ReadProblem(NOT_A_MANIFEST, Severity.ERROR, message, remedy, location)


def list_without_api_version(origin: TextOrigin, dialect: Dialect) -> ReadProblem:
    message = f"this List has no apiVersion, so {dialect.after_bad_file}"
    remedy = "add `apiVersion: v1` beside its kind"
    location = origin.locate(("kind",))
    return ReadProblem(NOT_A_MANIFEST, Severity.ERROR, message, remedy, location, only_if_validated=True)


def wrong_encoding(origin: TextOrigin, dialect: Dialect) -> Iterator[ReadProblem]:
    for number, line in enumerate(origin.document.text.split("\n")):
        if (column := line.partition("#")[0].find("\ufffd")) >= 0:
            message = f"this is not UTF-8, so {dialect.reader} would send U+FFFD in place of the character"
            location = _locate(origin, Place(number, column, 1))
            yield ReadProblem(PARSE_ERROR, Severity.WARNING, message, "save the file as UTF-8", location)
            return


def helm_messages(file: str, line: int, dialect: Dialect) -> ReadProblem:
    return ReadProblem(
        NOT_A_MANIFEST,
        Severity.NOTE,
        f"helm's own messages among the manifests were skipped; {dialect.reader} would not skip them",
        "keep only the standard output of `helm template`, "
        "or pass --applier helm3 or helm4 if Helm applies it",
        Location(file, line),
    )


def strays(files: list[str], dialect: Dialect) -> ReadProblem:
    return ReadProblem(
        NOT_A_MANIFEST,
        Severity.WARNING,
        f"skipped {count(len(files), 'file')} with no manifests, "
        f"on which {dialect.reader} would fail if given the same folder: {some(files)}",
        "name only the folders that hold manifests, or give a kustomization with -k and a chart with --chart",
        Location(files[0]),
    )


def _locate(origin: TextOrigin, place: Place) -> Location:
    return locate_in_text(origin.file, origin.document, place, origin.template)


def _template_action(origin: TextOrigin, error: ParseError) -> Place | None:
    """Braces count only where they can have caused the error: alert rules hold them as plain text."""
    for number in range(error.line + 1):
        line = origin.document.line_text(number)
        suspect = number == error.line or _ACTION_ON_ITS_OWN_LINE.match(line)
        if suspect and (action := _ACTION.search(line)):
            return Place(number, action.start(), 2)
    return None
