"""`kubectl rehearse apply`"""

from kube_rehearse.cli.check import check
from kube_rehearse.cli.deploy_line.kubectl_flags import APPLY
from kube_rehearse.cli.deploy_line.kubectl_line import kubectl_settings
from kube_rehearse.cli.deploy_line.table import REHEARSAL_FLAGS, for_check
from kube_rehearse.cli.options import Given, takes


@takes(*APPLY.flags, *REHEARSAL_FLAGS)
def apply(given: Given) -> None:
    """Rehearse a `kubectl apply` command line, with its own flags. Nothing is applied."""
    check(for_check(kubectl_settings("apply", APPLY, given)))
