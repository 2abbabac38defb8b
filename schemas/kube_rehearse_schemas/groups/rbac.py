"""Roles and their bindings."""

from kube_rehearse_schemas.groups import Defaults

GROUP = "rbac.authorization.k8s.io"
SUBJECT_GROUPS = {"ServiceAccount": "", "User": GROUP, "Group": GROUP}

DEFAULTS: Defaults = {"RoleRef": {"apiGroup": GROUP}}
