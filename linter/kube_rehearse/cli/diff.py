"""`kubectl rehearse diff`"""

from kube_rehearse.cli.check import check
from kube_rehearse.cli.deploy_line.kubectl_flags import DIFF
from kube_rehearse.cli.deploy_line.kubectl_line import kubectl_settings
from kube_rehearse.cli.deploy_line.table import REHEARSAL_FLAGS, for_check
from kube_rehearse.cli.options import Given, takes


@takes(*DIFF.flags, *REHEARSAL_FLAGS)
def diff(given: Given) -> None:
    """Rehearse the apply that a `kubectl diff` command line stands for, and show each change."""
    values = kubectl_settings("diff", DIFF, given)
    # Unlike `kubectl apply`, it prunes without being given -l or --all.
    prunes_all = bool(values.get("prune")) and not values.get("selector")
    check(for_check(values | {"diff": True, "prune_all": prunes_all}))
