"""Helm 3: client-side patches against the release's stored manifest."""

from functools import partial

from kube_rehearse.appliers.common.replay import Applier
from kube_rehearse.appliers.helm.sequence import upgrade_or_install

APPLIER = Applier(partial(upgrade_or_install, major=3))
