"""What the user asks to have rehearsed. One target is one apply."""

from typing import Literal, NamedTuple

from kube_rehearse.model.appliers import ApplierProfile, profile_named
from kube_rehearse.model.objects import KubeVersion

_UNDOES = "Helm then rolls back or uninstalls the release, if it has begun to write."


class InputOptions(NamedTuple):
    """Where the manifests are."""

    files: tuple[str, ...] = ()
    recursive: bool = False
    kustomize: str | None = None
    chart: str | None = None
    """A directory, an archive, `REPO/NAME`, an `oci://` reference, or a name in `chart_repo`."""
    chart_version: str | None = None
    chart_repo: str | None = None
    devel: bool = False
    """With no `chart_version`, the newest version may be a pre-release."""
    values: tuple[str, ...] = ()
    """Helm applies this field and the next five in the order in which they stand here."""
    set_json: tuple[str, ...] = ()
    set_values: tuple[str, ...] = ()
    set_string: tuple[str, ...] = ()
    set_file: tuple[str, ...] = ()
    set_literal: tuple[str, ...] = ()
    reset_values: bool = False
    """Of this field and the next two, Helm obeys the first that is true."""
    reuse_values: bool = False
    reset_then_reuse_values: bool = False
    skip_schema_validation: bool = False
    post_renderer: str | None = None
    """It runs a program, so only the command line can set it."""
    post_renderer_args: tuple[str, ...] = ()
    roots: tuple[str, ...] = ()
    """Where to start following a Flux or Argo CD repository."""
    chart_archives: str | None = None
    """A folder of `NAME-VERSION.tgz` files that stands for every chart repository."""
    allow_remote: bool = False
    no_cache: bool = False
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
    applyset: str | None = None
    release: str | None = None
    take_ownership: bool = False
    create_namespace: bool = False
    wait: bool = False
    wait_for_jobs: bool = False
    atomic: bool = False
    """Helm 3's `--atomic` and Helm 4's `--rollback-on-failure`."""
    cleanup_on_fail: bool = False
    history_max: int = 10
    """How many of a release's records an upgrade keeps; 0 keeps them all."""
    skip_crds: bool = False
    no_hooks: bool = False
    helm_command: Literal["upgrade --install", "upgrade", "install", "install --replace"] = (
        "upgrade --install"
    )
    helm_server_side: bool | None = None
    """Helm 4's `--server-side`. With None, a release is applied the way it was last time."""
    storage_namespace: str | None = None
    """Where a HelmRelease keeps Helm's records, which need not be the release's namespace."""
    deployer: str | None = None
    """The user who applies, such as `system:serviceaccount:ci:deploy`."""
    deployer_groups: tuple[str, ...] = ()

    def only_writing(self) -> "ApplyOptions":
        """For replaying a part of the input, which must neither prune the rest nor be undone."""
        return self._replace(
            selector=None,
            prune=False,
            prune_all=False,
            applyset=None,
            atomic=False,
            helm_command="upgrade --install",
        )

    @property
    def profile(self) -> ApplierProfile:
        profile = profile_named(self.applier)
        return profile._replace(on_failure=_UNDOES) if self.atomic and profile.keeps_release else profile


class StateOptions(NamedTuple):
    """What they are compared with. With no choice made, that is the kubeconfig's current context."""

    snapshot: str | None = None
    assume_complete: bool = False
    base: str | None = None
    offline: bool = False
    connection: tuple[tuple[str, str], ...] = ()
    """kubectl's connection flags without their dashes, such as `("context", "prod")`."""
    kube_version: KubeVersion | None = None
    only_changed: bool | None = None
    """Whether to skip what is the same at the base. None: yes for a followed cluster, no for a target."""


class Target(NamedTuple):
    input: InputOptions = InputOptions()
    apply: ApplyOptions = ApplyOptions()
    state: StateOptions = StateOptions()
    name: str | None = None
    after: tuple[str, ...] = ()
