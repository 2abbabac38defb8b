"""Helm 4: server-side apply, but for releases whose latest revision was applied client-side."""

from functools import partial

from kube_rehearse.appliers.common.replay import Applier
from kube_rehearse.appliers.helm.sequence import upgrade_or_install

APPLIER = Applier(partial(upgrade_or_install, major=4))
