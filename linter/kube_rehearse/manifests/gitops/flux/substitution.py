"""Flux fills variables into an object's YAML text and parses it again, so a value can change its type.

Only strings with a `$` can change. Each is written as Flux would write it, filled in, and parsed.
"""

import json
import re
from dataclasses import dataclass, field
from typing import Any

from kube_rehearse.manifests.gitops.flux import envsubst
from kube_rehearse.manifests.syntax.documents import documents_of
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.values import Placeholder, Unknown

_NEEDS_QUOTES = re.compile(r"""^[ \[\]{},#&*!|>'"%@`]|^[-?:] |^---|^\.\.\.|: | #|[: ]\Z""")
_NEEDS_ESCAPES = re.compile("[^\n -~\x85\xa0-\ud7ff\ue000-\ufefe\uff00-\ufffd]| \n")
_STAND_IN = re.compile(r"unknownvalue(\d+)x")
_ESCAPE = (
    "write `$${` to keep it as text, or annotate the object kustomize.toolkit.fluxcd.io/substitute: disabled"
)
_QUOTE = (
    "kustomize drops the quotes around a variable, so put them in the variable's value, "
    "or write `${quote}${VAR}${quote}` with the variable `quote: '\"'`"
)


@dataclass(slots=True)
class Variables:
    values: dict[str, str | None] = field(default_factory=dict)
    """None for a value that is set and that we cannot, or must not, show."""
    unseen: list[ObjectId] = field(default_factory=list)
    """The sources that may set more."""


def substitute(value: Any, variables: Variables, refusals: list[Refusal], path: FieldPath = ()) -> Any:
    """With every known variable filled in. What fails the build is added to `refusals`."""
    if isinstance(value, dict):
        filled = {}
        for key, child in value.items():
            name = _Filling(key, variables, refusals, (*path, key)).as_key() if "$" in key else key
            filled[name] = substitute(child, variables, refusals, (*path, key))
        return filled
    if isinstance(value, list):
        return [substitute(item, variables, refusals, (*path, index)) for index, item in enumerate(value)]
    if not isinstance(value, str) or "$" not in value or type(value) is Unknown:
        return value
    return _Filling(value, variables, refusals, path).as_value()


@dataclass(slots=True)
class _Filling:
    text: str
    variables: Variables
    refusals: list[Refusal]
    path: FieldPath
    unknown: list[str] = field(default_factory=list)
    """The expressions that cannot be worked out. A plain word stands in for each while the text is parsed."""

    def as_key(self) -> str:
        parsed = self._parsed("{}: v\n")
        return next(iter(parsed)) if isinstance(parsed, dict) and len(parsed) == 1 else Unknown(self.text)

    def as_value(self) -> Any:
        if isinstance(self.path[-1], int):
            items = self._parsed("- {}\n")
            return items[0] if items else Unknown(self.text)
        return (self._parsed("k: {}\n") or {"k": Unknown(self.text)})["k"]

    def _parsed(self, template: str) -> Any:
        """None if that fails."""
        try:
            filled = "".join(map(self._filled, envsubst.parse(_as_written(self.text))))
        except envsubst.ExpressionError as error:
            self._refuse_expression(error)
            return None
        document = next(documents_of(template.format(filled)))
        if not document.error:
            return self._with_unknowns(document.parsed.value)
        # A value that we do not know may be the quote that mends it.
        if not self.unknown:
            message = "is not valid YAML once its variables are filled in, which fails the build"
            self.refusals.append(Refusal(Reason.SYNC_REFUSED, self.path, message, hint=_QUOTE))
        return None

    def _filled(self, part: str | envsubst.Expression) -> str:
        value = envsubst.evaluate(part, self._value_of)
        if value is not None:
            return value
        assert isinstance(part, envsubst.Expression)
        self.unknown.append(part.text)
        return f"unknownvalue{len(self.unknown) - 1}x"

    def _value_of(self, expression: envsubst.Expression) -> str | None:
        if expression.name in self.variables.values or self.variables.unseen:
            return self.variables.values.get(expression.name)
        if expression.has_default:
            return ""
        message = "uses a variable that postBuild does not set"
        hint = f"set the variable, or give it a default; or {_ESCAPE}"
        refusal = Refusal(Reason.SYNC_REFUSED, self.path, message, hint=hint).only_if(
            "kustomize-controller fails the build from 1.9, and older ones put in empty text"
        )
        if refusal not in self.refusals[-1:]:
            self.refusals.append(refusal)
        return None

    def _refuse_expression(self, error: envsubst.ExpressionError) -> None:
        message = "holds a `${` that Flux cannot read as a variable, which fails the build"
        refusal = Refusal(Reason.SYNC_REFUSED, self.path, message, hint=_ESCAPE)
        if isinstance(error, envsubst.UnclosedError):
            refusal = refusal.only_if("a `}` in a later field may close it")
        elif not self.variables.values and self.variables.unseen:
            refusal = refusal.only_if("Flux reads the text only if a source sets some variable")
        self.refusals.append(refusal)

    def _with_unknowns(self, value: Any) -> Any:
        if not self.unknown:
            return value
        if isinstance(value, dict):
            return {self._with_unknowns(key): self._with_unknowns(item) for key, item in value.items()}
        if isinstance(value, list):
            return [self._with_unknowns(item) for item in value]
        if not isinstance(value, str) or not _STAND_IN.search(value):
            return value
        expressions = dict(enumerate(self.unknown))
        text = _STAND_IN.sub(lambda found: expressions.get(int(found[1]), found[0]), value)
        return Placeholder(text) if all(map(Placeholder.VARIABLE.fullmatch, self.unknown)) else Unknown(text)


def _as_written(text: str) -> str:
    """In the style that go-yaml chooses for a string, whatever quotes it had in the user's file."""
    if _NEEDS_ESCAPES.search(text) or ("\n" in text and text.endswith(" ")):
        return json.dumps(text, ensure_ascii=False)
    if "\n" in text:
        indent = "2" if text[0] in " \n" else ""
        ending = "+" if text.endswith("\n\n") else "" if text.endswith("\n") else "-"
        lines = (line and f"  {line}" for line in text.removesuffix("\n").split("\n"))
        return "\n".join((f"|{indent}{ending}", *lines))
    return "'" + text.replace("'", "''") + "'" if _NEEDS_QUOTES.search(text) else text
