"""What each applier is like. Code outside `appliers` asks the profile, and never compares names."""

from typing import NamedTuple

from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import LAST_APPLIED, GroupKind

ARGO_APPLICATION = ("argoproj.io", "Application")
FLUX_KUSTOMIZATION = ("kustomize.toolkit.fluxcd.io", "Kustomization")
HELM_RELEASE = ("helm.toolkit.fluxcd.io", "HelmRelease")


class RemedyWords(NamedTuple):
    """How the user of an applier does what a remedy asks. Each is a clause, and empty if there is no way."""

    apply_again: str
    crd_first: str
    namespace_first: str
    backend_first: str
    """How to hold objects back until a webhook's backend is ready."""
    rerun_job: str
    """How the applier itself can replace a Job whose template has changed."""
    stop_forcing: str = "leave out --force"
    force_conflicts: str = "take them with --force-conflicts"
    keep_annotation: str = ""
    """What keeps a live object from being pruned, as `kubectl annotate` takes it."""
    hook_annotation: str = ""
    merge_first: str = ""
    """The warning that a controller restores what is deleted by hand."""
    take_ownership: str = ""
    update_crds: str = ""
    """How to update the CRDs of a chart's crds/ folder."""
    correct_drift: str = ""
    """How to have a hand-edited custom resource put back."""
    create_namespace: str = "--create-namespace"


_STAGES = "`kubectl rehearse order --out DIR` writes the stages"
_LATER_WAVE = "give {} a later argocd.argoproj.io/sync-wave than {}; the sync then waits between the two"
_DEPENDS_ON = "move {} to a second {} that names this one in dependsOn"
_KUBECTL_WORDS = RemedyWords(
    apply_again="apply again",
    crd_first=f"apply the CRD first and wait until it is established, which takes a second apply ({_STAGES})",
    namespace_first="put the Namespace first, which costs nothing: "
    "kubectl takes a directory's files in order of name, so 10-web.yaml comes before 2-namespace.yaml",
    backend_first=f"apply these objects in a second step, once the backend has rolled out ({_STAGES})",
    rerun_job="a new name for each run avoids this",
    keep_annotation=f"{LAST_APPLIED}-",
)
_HELM_WORDS = RemedyWords(
    apply_again="run helm upgrade again",
    crd_first="move the CRD to the chart's crds/ folder, which Helm installs first but never upgrades, "
    "or to a chart of its own",
    namespace_first="create the Namespace beforehand or pass --create-namespace; Helm will then not own it",
    backend_first="install the backend as a release of its own with --wait, or make these objects "
    "post-install and post-upgrade hooks and run with --wait; Helm does not delete hooks with the release",
    rerun_job="as a hook, Helm replaces it in each release",
    keep_annotation="helm.sh/resource-policy=keep",
    hook_annotation="helm.sh/hook",
    take_ownership="pass --take-ownership",
    correct_drift="upgrade with Helm 4 and --server-side=true, which sends the whole manifest",
    update_crds="first pipe `helm show crds` of the chart into "
    "`kubectl apply --server-side --force-conflicts -f -`",
)
_HELM_RELEASE_WORDS = _HELM_WORDS._replace(
    apply_again="have Flux try again with `flux reconcile helmrelease --reset`",
    crd_first="move the CRD to the chart's crds/ folder, or to a HelmRelease named in this one's dependsOn",
    namespace_first="add the Namespace to the repository, or set spec.install.createNamespace: true",
    backend_first=_DEPENDS_ON.format("these objects", "HelmRelease"),
    stop_forcing="turn off the HelmRelease's spec.upgrade.force",
    force_conflicts="",
    merge_first="merge the change first, or drift detection may put the old one back",
    take_ownership="remove disableTakeOwnership from the HelmRelease",
    correct_drift="set spec.driftDetection.mode: enabled in the HelmRelease",
    create_namespace="spec.install.createNamespace",
    update_crds="set spec.upgrade.crds: CreateReplace in the HelmRelease",
)
_ARGO_CD_WORDS = RemedyWords(
    apply_again="sync the Application",
    crd_first=_LATER_WAVE.format("this object", "its CRD"),
    namespace_first="give the Namespace an earlier argocd.argoproj.io/sync-wave, or set CreateNamespace=true",
    backend_first=_LATER_WAVE.format("these objects", "the backend"),
    rerun_job="as a hook, Argo CD replaces it in each sync",
    stop_forcing="drop Force=true from its sync options",
    force_conflicts="",
    keep_annotation="argocd.argoproj.io/sync-options=Prune=false",
    hook_annotation="argocd.argoproj.io/hook",
    merge_first="merge the change first, or self-heal puts the old one back",
)
_FLUX_WORDS = RemedyWords(
    apply_again="let Flux reconcile",
    crd_first=_DEPENDS_ON.format("this object", "Kustomization") + ", and set wait: true here",
    namespace_first="add the Namespace to this Kustomization, or to one that it names in dependsOn",
    backend_first=_DEPENDS_ON.format("these objects", "Kustomization") + ", and set wait: true here",
    rerun_job="with the annotation kustomize.toolkit.fluxcd.io/force: enabled, Flux replaces it itself",
    stop_forcing="turn off the Kustomization's spec.force and the object's kustomize.toolkit.fluxcd.io/force",
    force_conflicts="",
    keep_annotation="kustomize.toolkit.fluxcd.io/prune=disabled",
    merge_first="merge the change first, or Flux puts the old one back",
)


class ApplierProfile(NamedTuple):
    name: str
    """As `--applier` takes it."""
    title: str
    """As a sentence names it."""
    field_manager: str
    on_failure: str
    """One sentence on what a refused write leaves behind."""
    words: RemedyWords
    dialect: str = "kubectl"
    """Whose way of reading files holds: a key of `manifests.dialects.DIALECTS`."""
    server_side: bool | None = False
    """None where the release or the application decides."""
    keeps_release: bool = False
    """It keeps Helm's release records, and deletes what the last one held and the new one drops."""
    retries: bool = False
    """A controller tries again, so a refusal that time heals does not last."""
    application_kind: GroupKind | None = None
    """The object that holds a controller's settings."""
    is_kubectl: bool = False
    """The user runs `kubectl apply`: objects go in the order given, and no tool keeps track of them."""
    keeps_last_applied: bool = False
    """Its client-side patches start from the last-applied annotation."""
    prunes_by_marks: bool = False
    """It marks each object with its application, and can prune the marked ones that the input drops."""
    waits_between_stages: bool = False
    """The workloads of one `Step.stage` must be healthy before the next begins."""
    judges_by_kstatus: bool = False
    """Its waits use kstatus, which needs every pod and accepted CRD names. Helm 3's own check asks less."""


KUBECTL = ApplierProfile(
    "kubectl",
    "kubectl",
    "kubectl-client-side-apply",
    "kubectl goes on after an error, so this apply would end half done.",
    _KUBECTL_WORDS,
    is_kubectl=True,
    keeps_last_applied=True,
)
SERVER_SIDE = KUBECTL._replace(
    name="server-side",
    field_manager="kubectl",
    words=_KUBECTL_WORDS._replace(keep_annotation=""),
    server_side=True,
    keeps_last_applied=False,
)
HELM3 = ApplierProfile(
    "helm3",
    "Helm",
    "helm",
    "Helm keeps what it wrote before it stopped, and leaves the rest as it was.",
    _HELM_WORDS,
    dialect="helm",
    keeps_release=True,
)
HELM4 = HELM3._replace(name="helm4", server_side=None, judges_by_kstatus=True)
ARGO_CD = ApplierProfile(
    "argocd",
    "Argo CD",
    "argocd-controller",
    "Argo CD finishes the wave that fails and starts no other, so the sync would stop there.",
    _ARGO_CD_WORDS,
    dialect="argocd",
    server_side=None,
    retries=True,
    application_kind=ARGO_APPLICATION,
    keeps_last_applied=True,
    prunes_by_marks=True,
    waits_between_stages=True,
)
FLUX = ApplierProfile(
    "flux",
    "Flux",
    "kustomize-controller",
    "Flux applies nothing of a stage whose dry run fails, and nothing after it, so it would be stuck there.",
    _FLUX_WORDS,
    dialect="flux",
    server_side=True,
    retries=True,
    application_kind=FLUX_KUSTOMIZATION,
    prunes_by_marks=True,
    judges_by_kstatus=True,
)
HELM_CONTROLLER = HELM4._replace(
    name="helm-controller",
    field_manager="helm-controller",
    words=_HELM_RELEASE_WORDS,
    application_kind=HELM_RELEASE,
)

PROFILES = {
    profile.name: profile for profile in (ARGO_CD, FLUX, HELM3, HELM4, HELM_CONTROLLER, KUBECTL, SERVER_SIDE)
}


def profile_named(name: str) -> ApplierProfile:
    if name not in PROFILES:
        raise CannotRunError(f"there is no applier {name!r}; choose from {', '.join(PROFILES)}")
    return PROFILES[name]
