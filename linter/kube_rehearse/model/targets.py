"""What the user asks to have rehearsed. One target is one apply."""

from typing import NamedTuple

from kube_rehearse.model.appliers import ApplierProfile, profile_named
from kube_rehearse.model.objects import KubeVersion


class InputOptions(NamedTuple):
    """Where the manifests are."""

    files: tuple[str, ...] = ()
    recursive: bool = False
    kustomize: str | None = None
    chart: str | None = None
    values: tuple[str, ...] = ()
    set_values: tuple[str, ...] = ()
    allow_remote: bool = False
    crds: tuple[str, ...] = ()
    """CRDs that are installed some other way."""
    application: str | None = None
    """The Argo CD Application or Flux Kustomization whose settings hold."""
    untracked: frozenset[str] = frozenset()
    """Files to pass over, spelt as `-f` finds them: the hook rehearses only what git holds."""

    @property
    def is_given(self) -> bool:
        return bool(self.files or self.kustomize or self.chart)


class ApplyOptions(NamedTuple):
    """How they are applied."""

    applier: str = "kubectl"
    namespace: str | None = None
    field_manager: str | None = None
    force_conflicts: bool = False
    force: bool = False
    overwrite: bool = True
    validate: str = "strict"
    selector: str | None = None
    prune: bool = False
    prune_all: bool = False
    prune_allowlist: tuple[str, ...] = ()
    release: str | None = None
    take_ownership: bool = False
    create_namespace: bool = False
    wait: bool = False

    @property
    def profile(self) -> ApplierProfile:
        return profile_named(self.applier)


class StateOptions(NamedTuple):
    """What they are compared with. With no choice made, that is the kubeconfig's current context."""

    snapshot: str | None = None
    assume_complete: bool = False
    base: str | None = None
    offline: bool = False
    connection: tuple[tuple[str, str], ...] = ()
    """kubectl's connection flags without their dashes, such as `("context", "prod")`."""
    kube_version: KubeVersion | None = None


class Target(NamedTuple):
    input: InputOptions = InputOptions()
    apply: ApplyOptions = ApplyOptions()
    state: StateOptions = StateOptions()
    name: str | None = None
    after: tuple[str, ...] = ()
