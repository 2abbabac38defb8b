"""Everything that `-f` and `-k` name, read as one input."""

from kube_rehearse.manifests import problems
from kube_rehearse.manifests.dialects import DIALECTS
from kube_rehearse.manifests.files import STDIN, entries_of, read_bytes
from kube_rehearse.manifests.syntax.documents import decode
from kube_rehearse.manifests.text import read_text
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.findings import Location
from kube_rehearse.model.sources import Input
from kube_rehearse.model.targets import InputOptions


def load(options: InputOptions, dialect: str, *, missing_ok: bool = False) -> Input:
    found = Input()
    if options.kustomize:
        raise CannotRunError("-k is not read yet")
    for argument in options.files:
        for entry in entries_of(
            argument, DIALECTS[dialect], recursive=options.recursive, missing_ok=missing_ok
        ):
            name = "<stdin>" if entry.path == STDIN else entry.path
            try:
                data = read_bytes(entry.path)
            except OSError as error:
                raise CannotRunError(f"cannot read {name}: {error.strerror}") from None
            if data is None:
                found.problems.append(problems.past_limit("it is too large", Location(name)))
                continue
            part = read_text(decode(data), name, dialect)
            found.manifests += part.manifests
            found.problems += part.problems
    return found
