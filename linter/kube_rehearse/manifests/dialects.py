"""How the appliers differ in what they read."""

from typing import NamedTuple

from kube_rehearse.manifests.syntax.scalars import Grammar


class Dialect(NamedTuple):
    reader: str
    """Who reads the files, as messages name it."""
    after_bad_file: str
    """What becomes of the apply when a file cannot be read."""
    extensions: tuple[str, ...] = (".json", ".yaml", ".yml")
    grammar: Grammar = Grammar.KUBECTL
    lenient_separators: bool = False
    builds_folders: bool = False
    """Folders are always entered, and one with a kustomization is built."""
    builds_top: bool = False
    """The folder that is named is built if it has a kustomization; those below it are not."""
    ignores_strays: bool = False
    """A YAML file that does not look like a manifest is passed over."""
    skip_marker: str | None = None
    has_source_ignore: bool = False
    build_command: str | None = None
    """What builds a source as the controller does."""


DIALECTS = {
    "kubectl": Dialect("kubectl", "kubectl drops the rest of this file, applies the others, and fails"),
    "helm": Dialect("Helm", "Helm applies nothing", lenient_separators=True),
    "argocd": Dialect(
        "Argo CD",
        "Argo CD syncs nothing",
        (".json", ".yaml", ".yml", ".jsonnet"),
        builds_top=True,
        ignores_strays=True,
        skip_marker="+argocd:skip-file-rendering",
        build_command="argocd app manifests --local",
    ),
    "flux": Dialect(
        "Flux",
        "Flux applies nothing",
        (".yaml", ".yml"),
        Grammar.KUSTOMIZE,
        builds_folders=True,
        has_source_ignore=True,
        build_command="flux build kustomization --dry-run",
    ),
}
