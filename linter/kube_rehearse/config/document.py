"""A YAML or JSON file of ours, checked against its JSON Schema, whose faults have a line."""

import json
from contextlib import suppress
from pathlib import Path
from typing import Any

import kube_rehearse_schemas
from kube_rehearse.manifests.origins import TextOrigin
from kube_rehearse.manifests.syntax.documents import Document, decode, documents_of
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Location
from kube_rehearse.model.paths import FieldPath, format_path
from kube_rehearse.model.values import Json

FORMAT = 1
_LARGEST_FILE = 32 << 20
_TYPE_WORDS = {
    "object": "a mapping",
    "array": "a list",
    "string": "text (in quotes, if need be)",
    "integer": "a whole number",
    "boolean": "true or false",
}


class CheckedDocument:
    def __init__(self, file: str, schema_name: str) -> None:
        self.file = file
        if not Path(file).is_file() or Path(file).stat().st_size > _LARGEST_FILE:
            raise CannotRunError(
                f"{file}: there is no such file, or it is larger than {_LARGEST_FILE >> 20} MiB"
            )
        self._document = _only_document(file)
        self.value: Json = self._document.parsed.value
        stated = self.value.get("format")
        if isinstance(stated, int) and stated > FORMAT:
            raise self.fault(("format",), f"{stated} needs a newer kubectl-rehearse")
        self.schema: Json = json.loads(
            Path(kube_rehearse_schemas.__file__).with_name(schema_name).read_bytes()
        )
        self._check(self.schema)

    def locate(self, path: FieldPath) -> Location:
        return TextOrigin(self.file, None, self._document).locate(path)

    def fault(self, path: FieldPath, message: str) -> CannotRunError:
        place = self.locate(path)
        return CannotRunError(
            f"{place.file}:{place.line}:{place.column}: {format_path(path) or 'the file'} {message}"
        )

    def _check(self, schema: Json) -> None:
        with suppress(ImportError):
            import jsonschema_rs

            if jsonschema_rs.is_valid(schema, self.value):
                return
        # The slower library says which part of the schema failed, in a form that we can word.
        from jsonschema import Draft202012Validator

        for error in Draft202012Validator(schema).iter_errors(self.value):
            raise self.fault(*_worded(error))


def _only_document(file: str) -> Document:
    found = []
    for document in documents_of(decode(Path(file).read_bytes())):
        first = document.line + 1
        if error := document.error:
            raise CannotRunError(f"{file}:{first + error.line}:{error.column + 1}: {error.message}")
        for repeat in document.parsed.duplicates:
            raise CannotRunError(
                f"{file}:{first + repeat.line}:{repeat.column + 1}: the key {repeat.key!r} is repeated, "
                f"so the one on line {first + repeat.earlier_line} would be lost"
            )
        found += [] if document.parsed.value is None else [document]
    if len(found) != 1 or not isinstance(found[0].parsed.value, dict):
        raise CannotRunError(f"{file}:1: expected one mapping that starts with `format: {FORMAT}`")
    return found[0]


def did_you_mean(word: str, choices: Any) -> str:
    from difflib import get_close_matches

    close = get_close_matches(word, list(choices), 1)
    return f"; did you mean {close[0]}?" if close else ""


def _worded(error: Any) -> tuple[FieldPath, str]:
    path, wanted = tuple(error.absolute_path), error.validator_value
    match error.validator:
        case "additionalProperties":
            key = next(key for key in error.instance if key not in error.schema["properties"])
            return (*path, key), "is not a known key" + did_you_mean(key, error.schema["properties"])
        case "required":
            return path, f"must have `{next(key for key in wanted if key not in error.instance)}`"
        case "type":
            names = [wanted] if isinstance(wanted, str) else wanted
            return path, f"must be {' or '.join(_TYPE_WORDS[name] for name in names)}"
        case "enum":
            return path, f"must be one of {', '.join(filter(None, wanted))}"
        case "const":
            return path, f"must be {wanted}"
    return path, "must not be empty"
