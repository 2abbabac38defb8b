"""Checks of the CEL expressions in built-in kinds. Only what is certain not to compile is refused."""

import re

from kube_rehearse.model.paths import FieldPath
from kube_rehearse.server.builtin.review import Check, Review

# The first word cannot be a variable that a macro binds. One that a call follows may be a library.
_FIRST_VARIABLE = r"[\s(!]*([A-Za-z_]\w*)\b(?![\w.\s]*[({\"'])"
_BUILT_IN = {
    "true",
    "false",
    "null",
    "bool",
    "bytes",
    "double",
    "int",
    "list",
    "map",
    "string",
    "type",
    "uint",
}
_LITERALS = {"true or false": r"true|false", "text": r"'[^'\\]*'|\"[^\"\\]*\"", "a number": r"-?[0-9.]+"}


def expression(variables: tuple[str, ...], gives: str = "") -> Check:
    """`gives` is "true or false" or "text", where the result must be one of them."""

    def check(text: str, path: FieldPath, review: Review) -> None:
        from kube_rehearse.server.cel.programs import syntax_error

        first = re.match(_FIRST_VARIABLE, text)
        literal = next((kind for kind, form in _LITERALS.items() if re.fullmatch(form, text.strip())), gives)
        if not text.strip():
            review.require(path)
        elif error := syntax_error(text):
            review.refuse(path, f"must be a CEL expression ({error})")
        elif first and first[1] not in _BUILT_IN and first[1] not in variables:
            review.refuse(path, f"can use only the variables {', '.join(variables)}")
        elif gives and literal != gives:
            review.refuse(path, f"must give {gives}")

    return check
