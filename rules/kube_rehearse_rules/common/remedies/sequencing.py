"""How to make one thing arrive before another, in each applier's own terms."""

from kube_rehearse.model.rehearsal import Rehearsal

_STAGES = "`kubectl rehearse order --out DIR` writes the stages"
_HELM_CRD = (
    "move the CRD to the chart's crds/ folder, which Helm installs first but never upgrades, "
    "or to a chart of its own"
)
_HELM_BACKEND = (
    "install the backend as a release of its own with --wait, or make these objects post-install and "
    "post-upgrade hooks and run with --wait; Helm does not delete hooks with the release"
)
_WAVE = "give {} a later argocd.argoproj.io/sync-wave than {}; the sync then waits between the two"
_DEPENDS_ON = "move {} to a second Kustomization that has dependsOn this one, and set wait: true here"

_ADVICE = {
    "crd": {
        "kubectl": f"apply the CRD first and wait until it is established, "
        f"at the cost of a second apply ({_STAGES})",
        "helm": _HELM_CRD,
        "argocd": _WAVE.format("this object", "its CRD"),
        "flux": _DEPENDS_ON.format("this object"),
    },
    "namespace": {
        "kubectl": "put the Namespace first, which costs nothing: "
        "kubectl takes a directory's files in order of name, so 10-web.yaml comes before 2-namespace.yaml",
        "helm": "create the Namespace beforehand or pass --create-namespace; Helm will then not own it",
        "argocd": "give the Namespace an earlier argocd.argoproj.io/sync-wave, or set CreateNamespace=true",
        "flux": "add the Namespace to this Kustomization, or to one that it has in dependsOn",
    },
    "backend": {
        "kubectl": f"apply these objects in a second step, once the backend has rolled out ({_STAGES})",
        "helm": _HELM_BACKEND,
        "argocd": _WAVE.format("these objects", "the backend"),
        "flux": _DEPENDS_ON.format("these objects"),
    },
}
_FAMILIES = {"helm3": "helm", "helm4": "helm", "argocd": "argocd", "flux": "flux"}


def how_to_wait_for(what: str, rehearsal: Rehearsal) -> str:
    """`what` is `crd`, `namespace` or `backend`."""
    return _ADVICE[what][_FAMILIES.get(rehearsal.options.applier, "kubectl")]
