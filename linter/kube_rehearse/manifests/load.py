"""Everything that `-f` and `-k` name, read as one input."""

from kube_rehearse.manifests import problems
from kube_rehearse.manifests.dialects import DIALECTS
from kube_rehearse.manifests.entry_reader import EntryReader
from kube_rehearse.manifests.files import Entry, entries_of
from kube_rehearse.model.sources import Input
from kube_rehearse.model.targets import InputOptions


def load(options: InputOptions, dialect: str, *, builds: bool = True) -> Input:
    """Without `builds`, only plain files are read."""
    entries = [Entry(options.kustomize, is_kustomization=True)] if options.kustomize else []
    for path in options.files:
        entries += entries_of(path, DIALECTS[dialect], recursive=options.recursive, missing_ok=False)
    reader = EntryReader(dialect, options)
    reader.add_all([entry for entry in entries if builds or not entry.is_kustomization])
    if reader.strays_in_the_way:
        reader.found.problems.append(problems.strays(reader.strays_in_the_way, DIALECTS[dialect]))
    return reader.found
