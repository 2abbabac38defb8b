"""The flags of `kubectl apply` and `kubectl diff`."""

from collections.abc import Sequence

from kube_rehearse.cli.deploy_line.table import FlagTable, all_hidden, as_in_check, hidden
from kube_rehearse.cli.options import CONNECTION_FLAGS, Flag

_GLOBAL = FlagTable(
    replayed=(
        *CONNECTION_FLAGS,
        *as_in_check("namespace"),
        Flag("kuberc", "--kuberc", str, "The file of kubectl's preferences.", "FILE"),
    ),
    no_bearing=all_hidden(
        "-v --v=", "--vmodule=", "--log-flush-frequency=", "--profile=", "--profile-output="
    ),
    refused={
        hidden("--as-user-extra="): "the cluster is read without it; put it in the kubeconfig's user",
        hidden("--match-server-version"): "it is about the kubectl that deploys; leave it out",
        hidden("--warnings-as-errors"): "not every warning of the server is known; try --fail-on warning",
    },
)
_SHARED = (
    *_GLOBAL.replayed,
    *as_in_check("files", "recursive", "kustomize", "selector", "prune", "prune_allowlist"),
    *as_in_check("field_manager", "force_conflicts"),
    Flag("server_side", "--server-side", bool, "Apply server-side."),
)

APPLY = FlagTable(
    replayed=(
        *_SHARED,
        *as_in_check("prune_all", "applyset", "force", "overwrite"),
        as_in_check("validate")[0]._replace(alone="strict"),
    ),
    no_bearing=(
        *_GLOBAL.no_bearing,
        *as_in_check("output"),
        *all_hidden(
            "--dry-run[=]", "--cascade[=]", "--grace-period=", "--timeout=", "--wait", "--openapi-patch"
        ),
        *all_hidden("--template=", "--allow-missing-template-keys", "--show-managed-fields", "--record"),
    ),
    refused={**_GLOBAL.refused, hidden("--subresource="): "only writes of whole objects are replayed"},
)
DIFF = FlagTable(
    replayed=_SHARED,
    no_bearing=(
        *_GLOBAL.no_bearing,
        *as_in_check("output"),
        *all_hidden("--concurrency=", "--show-managed-fields", "--show-secrets"),
    ),
    refused=_GLOBAL.refused,
)


def count_global_words(words: Sequence[str]) -> int:
    """How many of the first words are flags that kubectl takes before its command, or their values."""
    flags = {spelling: flag for flag in _GLOBAL.flags for spelling in flag.spellings.split()}
    at = 0
    while at < len(words) and (flag := flags.get(words[at].partition("=")[0])):
        at += 1 if flag.type is bool or "=" in words[at] else 2
    return at
