"""The flags of `helm install` and `helm upgrade`, in Helm 3 and Helm 4."""

from kube_rehearse.cli.deploy_line.table import FlagTable, all_hidden, as_in_check, hidden
from kube_rehearse.cli.options import Flag

NO_VALUE = "(none)"
_NEEDS_A_NAME = "the release's name decides what is compared; give it as the first argument"

DOWNLOAD_FLAGS = (
    *all_hidden(
        "--username=", "--password=", "--pass-credentials", "--ca-file=", "--cert-file=", "--key-file="
    ),
    *all_hidden("--insecure-skip-tls-verify", "--plain-http"),
    *all_hidden("--registry-config=", "--repository-config=", "--repository-cache="),
)
"""They have no bearing on a chart that is at hand, and are refused beside --allow-remote."""

HELM = FlagTable(
    replayed=(
        Flag("install", "-i --install", bool, "Install the release if it does not exist."),
        Flag("replace", "--replace", bool, "Install over a release that failed or was uninstalled."),
        Flag("values", "-f --values", list[str], "A values file.", "FILE"),
        *as_in_check("set_values", "set_string", "set_json", "set_file", "set_literal"),
        *as_in_check("reset_values", "reuse_values", "reset_then_reuse_values", "skip_schema_validation"),
        *as_in_check("chart_version", "chart_repo", "devel", "post_renderer", "post_renderer_args"),
        *as_in_check("namespace", "create_namespace", "take_ownership", "skip_crds", "no_hooks"),
        *as_in_check("wait_for_jobs", "cleanup_on_fail", "history_max", "force_conflicts", "kubeconfig"),
        Flag("wait", "--wait", str, "Wait until the objects are ready.", "[=STRATEGY]", alone="true"),
        Flag("atomic", "--atomic", bool, "Wait, and undo a release that fails."),
        Flag("rollback_on_failure", "--rollback-on-failure", bool, "Helm 4's name for --atomic."),
        Flag("force", "--force", bool, "Replace objects instead of patching them."),
        Flag("force_replace", "--force-replace", bool, "Helm 4's name for --force."),
        Flag(
            "helm_server_side",
            "--server-side",
            str,
            "Whether Helm 4 applies server-side: true, false or auto.",
            "MODE",
            alone=NO_VALUE,
            choices=("true", "false", "auto"),
        ),
        Flag("context", "--kube-context", str, "The kubeconfig context to read.", "NAME"),
        Flag("server", "--kube-apiserver", str, ""),
        Flag("token", "--kube-token", str, ""),
        Flag("as_", "--kube-as-user", str, ""),
        Flag("as_group", "--kube-as-group", list[str], ""),
        Flag("certificate_authority", "--kube-ca-file", str, ""),
        Flag("tls_server_name", "--kube-tls-server-name", str, ""),
        Flag("insecure_skip_tls_verify", "--kube-insecure-skip-tls-verify", bool, ""),
    ),
    no_bearing=(
        *DOWNLOAD_FLAGS,
        *as_in_check("output"),
        *all_hidden("--dry-run[=]", "--timeout=", "--description=", "-l --labels=", "--dependency-update"),
        *all_hidden(
            "--disable-openapi-validation", "--hide-notes", "--hide-secret", "--render-subchart-notes"
        ),
        *all_hidden("--debug", "--color=", "--colour=", "--qps=", "--burst-limit=", "--content-cache="),
        hidden("--keyring="),
    ),
    refused={
        hidden("-g --generate-name"): _NEEDS_A_NAME,
        hidden("--name-template="): _NEEDS_A_NAME,
        hidden(
            "--enable-dns"
        ): "a rehearsal makes no DNS lookups; without it, getHostByName gives empty text",
        hidden("--verify"): "signatures are not checked; run `helm verify`, and leave the flag out",
    },
)

ONLY_FOR = {
    "install": ("--replace",),
    "upgrade": (
        "--install",
        "--reset-values",
        "--reuse-values",
        "--reset-then-reuse-values",
        "--cleanup-on-fail",
        "--history-max",
    ),
}
ONLY_IN_HELM_4 = (
    "--force-conflicts",
    "--force-replace",
    "--rollback-on-failure",
    "--server-side",
    "--color",
    "--colour",
    "--content-cache",
)
ENVIRONMENT = {
    "namespace": "HELM_NAMESPACE",
    "context": "HELM_KUBECONTEXT",
    "server": "HELM_KUBEAPISERVER",
    "token": "HELM_KUBETOKEN",
    "as_": "HELM_KUBEASUSER",
    "as_group": "HELM_KUBEASGROUPS",
    "certificate_authority": "HELM_KUBECAFILE",
    "tls_server_name": "HELM_KUBETLS_SERVER_NAME",
    "insecure_skip_tls_verify": "HELM_KUBEINSECURE_SKIP_TLS_VERIFY",
    "history_max": "HELM_MAX_HISTORY",
}
"""The variables from which Helm takes a flag that is not given, by the flag's field."""
