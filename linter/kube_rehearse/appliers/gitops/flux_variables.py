"""Flux's `postBuild` substitution. It works on YAML text, so a value can change its type."""

import re
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

from kube_rehearse.model.objects import ObjectId, id_of
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.refusals import Reason, Refusal
from kube_rehearse.model.state import Basis
from kube_rehearse.model.values import Json, Placeholder, Unknown, dig_map, dig_maps, dig_text
from kube_rehearse.server.api import ApiServer

_EXPRESSION = re.compile(
    r"\$\$|\$\{(?:(?P<length>#)?(?P<name>\w+)(?P<rest>[:=,^/#%](?:\$\{[^{}]*\}|[^}]){0,1000})?\})?"
)
_DEFAULT = re.compile(r"(?::[-=?+]|=)(.*)", re.DOTALL)
_DEEPEST_DEFAULT = 8
_CASES: dict[str, Callable[[str], str]] = {
    "": str,
    "^^": str.upper,
    ",,": str.lower,
    "^": lambda text: text[:1].upper() + text[1:],
    ",": lambda text: text[:1].lower() + text[1:],
}
_NEEDS_QUOTES = re.compile(r"""^[\s\[\]{},#&*!|>'"%@`]|^[-?:] |: | #|[:\s]$|[\n\t]""")
_WORDS: dict[str, Any] = {
    spelling: value
    for words, value in (("true yes on y", True), ("false no off n", False), ("null ~", None))
    for word in words.split()
    for spelling in (word, word.title(), word.upper())
}
_DECIMAL = re.compile(r"[-+]?(?:0|[1-9][0-9]{0,17})")
_FRACTION = re.compile(r"[-+]?[0-9]{1,17}\.[0-9]{1,17}")
_QUOTED = re.compile(r"""'[^']*'|"[^"\\]*\"""")
_OTHER_NUMBER = re.compile(r"[-+]?(?:0[xob][0-9a-fA-F_]+|[0-9_.]+(?:[eE][-+]?[0-9]+)?)")
_ESCAPE = (
    "write `$${` to keep it as text, or annotate the object kustomize.toolkit.fluxcd.io/substitute: disabled"
)


@dataclass(slots=True)
class Variables:
    values: dict[str, str | None] = field(default_factory=dict)
    """None for a value that is set and that we cannot, or must not, show."""
    complete: bool = True
    missing_sources: list[ObjectId] = field(default_factory=list)


def variables_of(kustomization: Json, server: ApiServer) -> Variables:
    post_build, state = dig_map(kustomization, "spec", "postBuild"), server.state
    # A base holds only this Kustomization's objects; with a kubeConfig the sources are in another cluster.
    readable = not (
        server.accepts_all or state.basis is Basis.BASE or dig_map(kustomization, "spec", "kubeConfig")
    )
    namespace = id_of(kustomization).namespace
    variables = Variables(dict.fromkeys(_named_in_patches(kustomization)))
    for reference in dig_maps(post_build, "substituteFrom"):
        source_id = ObjectId("", dig_text(reference, "kind"), namespace, dig_text(reference, "name"))
        source = state.get(source_id) if readable else None
        if source is not None:
            for name, value in dig_map(source, "data").items():
                variables.values[name] = None if source_id.kind == "Secret" else _text(value)
        elif not (readable and namespace and state.lacks(source_id)):
            variables.values, variables.complete = dict.fromkeys(variables.values), False
        elif reference.get("optional") is not True:
            variables.missing_sources.append(source_id)
            variables.complete = False
    variables.values |= {name: _text(value) for name, value in dig_map(post_build, "substitute").items()}
    return variables


def _named_in_patches(kustomization: Json) -> list[str]:
    """The Kustomization that applies this one may fill these in before they reach any object."""
    patches = (dig_text(patch, "patch") for patch in dig_maps(kustomization, "spec", "patches"))
    return [match["name"] for patch in patches for match in _EXPRESSION.finditer(patch) if match["name"]]


def substitute(value: Any, variables: Variables, refusals: list[Refusal], path: FieldPath = ()) -> Any:
    """With every known variable filled in. What fails the build is added to `refusals`."""
    if isinstance(value, dict):
        return {
            _fill(key, variables, refusals, path) if "$" in key else key: substitute(
                child, variables, refusals, (*path, key)
            )
            for key, child in value.items()
        }
    if isinstance(value, list):
        return [substitute(item, variables, refusals, (*path, index)) for index, item in enumerate(value)]
    if not isinstance(value, str) or "$" not in value or type(value) is Unknown:
        return value
    filled = _fill(value, variables, refusals, path)
    return filled if isinstance(filled, Unknown) or _NEEDS_QUOTES.search(value) else _read_unquoted(filled)


def _text(value: Any) -> str | None:
    return value.replace("\n", "") if type(value) is str else None


def _fill(text: str, variables: Variables, refusals: list[Refusal], path: FieldPath) -> str:
    unresolved: list[re.Match[str]] = []

    def expand(match: re.Match[str]) -> str:
        value = "$" if match[0] == "$$" else _evaluate(match, variables)
        if value is None:
            unresolved.append(match)
        return match[0] if value is None else value

    filled = _EXPRESSION.sub(expand, text)
    if not unresolved:
        return str(filled)
    if refusal := next(filter(None, (_fault(match, variables, path) for match in unresolved)), None):
        refusals.append(refusal)
    simple = all(Placeholder.VARIABLE.fullmatch(match[0]) for match in unresolved)
    return Placeholder(filled) if simple else Unknown(filled)


def _evaluate(match: re.Match[str], variables: Variables) -> str | None:
    name, rest = match["name"], match["rest"] or ""
    if name is None or match["length"]:
        return None
    default = _DEFAULT.fullmatch(rest)
    value = variables.values.get(name, "" if default and variables.complete else None)
    if value is None:
        return None
    if not default:
        return _CASES[rest](value) if rest in _CASES else None
    if value or default[1].count("${") > _DEEPEST_DEFAULT:
        return value or None
    fallback = _fill(default[1], variables, [], ())
    return None if isinstance(fallback, Unknown) else fallback


def _fault(match: re.Match[str], variables: Variables, path: FieldPath) -> Refusal | None:
    if match["name"] is None:
        message = "holds a `${` that Flux cannot read as a variable, which fails the build"
        refusal = Refusal(Reason.SYNC_REFUSED, path, message, hint=_ESCAPE)
        return (
            refusal
            if variables.values
            else refusal.only_if("Flux reads the text only if a source sets some variable")
        )
    if match["name"] in variables.values or not variables.complete or _DEFAULT.match(match["rest"] or ""):
        return None
    message = "uses a variable that postBuild does not set"
    refusal = Refusal(
        Reason.SYNC_REFUSED, path, message, hint=f"set the variable, or give it a default; or {_ESCAPE}"
    )
    return refusal.only_if(
        "a parent Kustomization may patch it in; if not, kustomize-controller 1.9 fails the build, "
        "and older ones put in empty text"
    )


def _read_unquoted(text: str) -> Any:
    """kustomize drops the quotes around `"${PORT}"`, so Flux reads the result as a bare YAML 1.1 scalar."""
    if not text or text in _WORDS:
        return _WORDS.get(text)
    if _DECIMAL.fullmatch(text):
        return int(text)
    if _FRACTION.fullmatch(text):
        return float(text)
    if _QUOTED.fullmatch(text):
        return text[1:-1]
    is_number = text.count(".") < 2 and _OTHER_NUMBER.fullmatch(text)
    return Unknown(text) if is_number or _NEEDS_QUOTES.search(text) else text
