"""The flags that commands share. A flag is declared once here, and named as the field that it fills."""

from collections.abc import Callable
from typing import Any, NamedTuple

from kube_rehearse.cli.deploy_line.kuberc import with_defaults
from kube_rehearse.cli.notes import print_note
from kube_rehearse.config.file import Config, find_config, read_config
from kube_rehearse.config.settings import is_idle, overridden
from kube_rehearse.engine.job import Job, job_of
from kube_rehearse.model.findings import Severity
from kube_rehearse.model.targets import Target


class Flag(NamedTuple):
    field: str
    spellings: str
    type: Any
    help: str
    """Empty for a flag that the help leaves out."""
    metavar: str | None = None
    alone: str = ""
    """For a flag whose value is optional: what it means without one."""
    choices: tuple[str, ...] = ()
    """The optional values that may follow it as a word of their own, and not only after `=`."""

    @property
    def name(self) -> str:
        return next(word for word in self.spellings.replace("/", " ").split() if word.startswith("--"))


INPUT_FLAGS = (
    Flag(
        "files",
        "-f --filename",
        list[str],
        "A file or directory of manifests, or - for stdin. With --chart, a values file.",
        "PATH",
    ),
    Flag("recursive", "-R --recursive", bool, "Read directories recursively."),
    Flag("kustomize", "-k --kustomize", str, "A kustomization directory.", "DIR"),
    Flag(
        "chart",
        "--chart",
        str,
        "A chart directory or archive, REPO/NAME or an oci:// reference.",
        "DIR_OR_REF",
    ),
    Flag("chart_version", "--version", str, "The version, or a range, of a remote chart.", "VERSION"),
    Flag("chart_repo", "--repo", str, "The repository that holds a remote chart.", "URL"),
    Flag("devel", "--devel", bool, "Let the newest version of a remote chart be a pre-release."),
    Flag("values", "--values", list[str], "A values file for the chart.", "FILE"),
    Flag("set_values", "--set", list[str], "A value for the chart.", "KEY=VALUE"),
    Flag("set_string", "--set-string", list[str], "A value that stays a string.", "KEY=VALUE"),
    Flag("set_json", "--set-json", list[str], "A value written as JSON.", "KEY=JSON"),
    Flag("set_file", "--set-file", list[str], "A value read from a file.", "KEY=FILE"),
    Flag("set_literal", "--set-literal", list[str], "A string taken exactly as it is written.", "KEY=VALUE"),
    Flag("reset_values", "--reset-values", bool, "Take no values from the release's last revision."),
    Flag("reuse_values", "--reuse-values", bool, "Start from the last revision's values and chart defaults."),
    Flag(
        "reset_then_reuse_values",
        "--reset-then-reuse-values",
        bool,
        "Start from the last revision's values and the new chart's defaults.",
    ),
    Flag(
        "skip_schema_validation", "--skip-schema-validation", bool, "Ignore the chart's values.schema.json."
    ),
    Flag("post_renderer", "--post-renderer", str, "Run this Helm post-renderer on the chart.", "PROGRAM"),
    Flag(
        "post_renderer_args",
        "--post-renderer-args",
        list[str],
        "An argument for the post-renderer.",
        "ARGUMENT",
    ),
    Flag("roots", "--root", list[str], "Follow a Flux or Argo CD cluster from this path.", "PATH"),
    Flag(
        "chart_archives",
        "--chart-archives",
        str,
        "Take remote charts from this folder of NAME-VERSION.tgz files.",
        "DIR",
    ),
    Flag("allow_remote", "--allow-remote", bool, "Download remote charts, repositories and kustomize bases."),
    Flag("no_cache", "--no-cache", bool, "Neither read nor write the cache of renders."),
    Flag(
        "crds",
        "--crds",
        list[str],
        "CRDs that are installed some other way, or a folder of JSON Schemas as kubeconform takes.",
        "PATH",
    ),
    Flag(
        "application",
        "--application",
        str,
        "The Argo CD Application or Flux Kustomization, or a kustomization that builds it.",
        "PATH",
    ),
)
APPLY_FLAGS = (
    Flag(
        "applier",
        "--applier",
        str,
        "The tool that applies: kubectl (the default), server-side, helm3, helm4 (the default for a chart), "
        "argocd, flux or helm-controller.",
        "NAME",
    ),
    Flag("server_side", "--server-side", bool, "Apply server-side, with kubectl or Helm 4."),
    Flag("namespace", "-n --namespace", str, "The namespace for objects that do not state one.", "NAME"),
    Flag("field_manager", "--field-manager", str, "The manager that owns the applied fields.", "NAME"),
    Flag("force_conflicts", "--force-conflicts", bool, "Take over fields that other managers own."),
    Flag("force", "--force", bool, "Replace objects, as the applier's own --force does."),
    Flag("overwrite", "--overwrite/--no-overwrite", bool, "Whether to overwrite edits made in the cluster."),
    Flag(
        "validate",
        "--validate",
        str,
        "How unknown fields are treated: strict (the default), warn or ignore.",
        "MODE",
    ),
    Flag("selector", "-l --selector", str, "Apply and prune only what matches these labels.", "SELECTOR"),
    Flag("prune", "--prune", bool, "Delete what the input no longer holds."),
    Flag("prune_all", "--all", bool, "With --prune: prune objects whatever their labels."),
    Flag(
        "prune_allowlist",
        "--prune-allowlist",
        list[str],
        "Prune this kind instead of the default ones.",
        "GROUP/VERSION/KIND",
    ),
    Flag("applyset", "--applyset", str, "With --prune: the ApplySet's parent object.", "[RESOURCE/]NAME"),
    Flag("release", "--release", str, "The name of the Helm release, or of the application.", "NAME"),
    Flag("take_ownership", "--take-ownership", bool, "Let Helm adopt any existing object."),
    Flag("create_namespace", "--create-namespace", bool, "Let Helm create the release's Namespace."),
    Flag("wait", "--wait", bool, "Helm waits until the objects are ready."),
    Flag("wait_for_jobs", "--wait-for-jobs", bool, "With --wait: Helm also waits for Jobs to complete."),
    Flag("atomic", "--atomic --rollback-on-failure", bool, "Helm waits, and undoes a release that fails."),
    Flag("cleanup_on_fail", "--cleanup-on-fail", bool, "Helm deletes what a failed upgrade created."),
    Flag("history_max", "--history-max", int, "How many revisions Helm keeps (default: 10).", "NUMBER"),
    Flag("skip_crds", "--skip-crds", bool, "Helm does not install the chart's crds/ folder."),
    Flag("no_hooks", "--no-hooks", bool, "Helm runs no hooks."),
    Flag("deployer", "--deployer", str, "Check the RBAC rights of the user who will apply.", "USER"),
)
STATE_FLAGS = (
    Flag("snapshot", "--snapshot", str, "Compare with a snapshot, or a `kubectl get -o yaml` dump.", "FILE"),
    Flag(
        "assume_complete",
        "--assume-complete",
        bool,
        "Assume that an object which the dump lacks does not exist.",
    ),
    Flag("base", "--base", str, "Compare with an older revision, as if it were deployed.", "GIT_REF_OR_PATH"),
    Flag("offline", "--offline", bool, "Check the input alone, and compare it with nothing."),
    Flag("kube_version", "--kube-version", str, "The server's version, such as 1.34.", "VERSION"),
    Flag(
        "only_changed",
        "--only-changed/--no-only-changed",
        bool,
        "Skip what is the same at the base. This is the default for Flux and Argo CD clusters.",
    ),
)
CONNECTION_FLAGS = (
    Flag("context", "--context", str, "The kubeconfig context to read.", "NAME"),
    Flag("kubeconfig", "--kubeconfig", str, "The kubeconfig file.", "FILE"),
    Flag("request_timeout", "--request-timeout", str, "How long to wait for each reply.", "DURATION"),
    Flag("cluster", "--cluster", str, ""),
    Flag("user", "--user", str, ""),
    Flag("server", "-s --server", str, ""),
    Flag("token", "--token", str, ""),
    Flag("as_", "--as", str, ""),
    Flag("as_uid", "--as-uid", str, ""),
    Flag("as_group", "--as-group", list[str], ""),
    Flag("username", "--username", str, ""),
    Flag("password", "--password", str, ""),
    Flag("certificate_authority", "--certificate-authority", str, ""),
    Flag("client_certificate", "--client-certificate", str, ""),
    Flag("client_key", "--client-key", str, ""),
    Flag("tls_server_name", "--tls-server-name", str, ""),
    Flag("insecure_skip_tls_verify", "--insecure-skip-tls-verify", bool, ""),
    Flag("disable_compression", "--disable-compression", bool, ""),
    Flag("cache_dir", "--cache-dir", str, ""),
)
TARGET_FLAGS = INPUT_FLAGS + APPLY_FLAGS + STATE_FLAGS + CONNECTION_FLAGS

CONFIG_FLAG = Flag(
    "config", "--config", str, "The config file, if it is not the nearest .rehearse.yaml.", "FILE"
)
RULES_FLAG = Flag(
    "rule_paths", "--rules", list[str], "A Python file or folder with rules of your own.", "PATH"
)
JOB_FLAGS = (
    *TARGET_FLAGS,
    CONFIG_FLAG,
    Flag("targets", "--target", list[str], "Rehearse only this target or cluster.", "NAME"),
    Flag(
        "default_base",
        "--default-base",
        str,
        "The --base for targets that name no snapshot, base or context.",
        "GIT_REF",
    ),
)
REPORT_FLAGS = (
    Flag(
        "output",
        "-o --output",
        list[str],
        "The report's format: text, json, sarif, github, markdown, junit or gitlab.",
        "FORMAT[=FILE]",
    ),
    Flag(
        "fail_on", "--fail-on", Severity, "The lowest severity that makes the exit status 1 (default: error)."
    ),
    Flag("only_new", "--only-new", bool, "With a base: fail only on findings that the change brings."),
    Flag("diff", "--diff", bool, "Show each object's changes by field."),
    Flag("baseline", "--baseline", str, "Leave out the findings that this file lists.", "FILE"),
    RULES_FLAG,
)


class Given(NamedTuple):
    """The shared flags that the user gave, by field."""

    values: dict[str, Any]

    @property
    def connection(self) -> tuple[tuple[str, str], ...]:
        pairs = []
        for flag in CONNECTION_FLAGS:
            value = self.values.get(flag.field, ())
            name = flag.name.removeprefix("--")
            values = value if isinstance(value, tuple) else [value]
            pairs += [(name, "true" if one is True else one) for one in values if one is not False]
        return tuple(pairs)

    @property
    def settings(self) -> dict[str, Any]:
        """Those that set a target's fields."""
        names = {flag.field for flag in INPUT_FLAGS + APPLY_FLAGS + STATE_FLAGS}
        names |= {"context", "helm_command", "helm_server_side"}
        settings = {name: value for name, value in self.values.items() if name in names}
        return {**settings, "connection": self.connection} if self.connection else settings

    def as_target(self) -> Target:
        """The target that the flags alone describe."""
        return overridden(Target(), self.settings)

    def config(self) -> Config:
        config = read_config(self.values.get("config") or find_config())
        for note in config.notes:
            print_note(note)
        return config

    def job(self, *, may_follow: bool = False) -> tuple[Config, Job]:
        config, names = self.config(), self.values.get("targets", ())
        given = self._with_kuberc() if not names else self
        job = job_of(config, given.settings, names, self.values.get("default_base"), may_follow=may_follow)
        for flag in APPLY_FLAGS:
            if (
                self.values.get(flag.field)
                and job.targets
                and all(is_idle(flag.field, one.apply) for one in job.targets)
            ):
                print_note(
                    f"{flag.name} has no effect, as {job.targets[0].apply.profile.title} has no such flag"
                )
        return config, job

    def _with_kuberc(self) -> "Given":
        """Manifests with no applier named are applied by the user's own kubectl, with its defaults."""
        if not self.values.keys() & {"files", "kustomize"} or self.values.keys() & {"applier", "chart"}:
            return self
        return Given(with_defaults("apply", self.values))


def takes(*flags: Flag) -> Callable[[Callable[..., None]], Callable[..., None]]:
    """Give a command these flags. It receives them together, as its first argument: a `Given`."""

    def decorate(command: Callable[..., None]) -> Callable[..., None]:
        vars(command)["flags"] = flags
        return command

    return decorate


def flags_of(command: Callable[..., None]) -> tuple[Flag, ...]:
    flags: tuple[Flag, ...] = vars(command).get("flags", ())
    return flags
