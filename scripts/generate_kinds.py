"""Writes the table of built-in kinds: `python -m scripts.generate_kinds`.

The published schemas say which versions have a kind. Real servers say the rest.
"""

import re
from collections import defaultdict

from kube_rehearse_schemas.kinds import TABLE
from kube_rehearse_schemas.openapi import NEWEST, OLDEST, published_kinds, schema_of
from tests.support.control_plane import control_plane

SERVERS = ("1.25", "1.29", "1.30", "1.31", "1.32", "1.33", "1.34")
EVERYTHING_ON = ("--runtime-config=api/all=true", "--feature-gates=AllAlpha=true,AllBeta=true")
HEADER = "# apiVersion kind plural scope introduced removed replacement default"

# Bodies of subresources, which nobody can apply.
NOT_RESOURCES = {("autoscaling", "Scale"), ("policy", "Eviction"), ("authentication.k8s.io", "TokenRequest")}

# Kinds that none of the servers has, under any version: the plural, and whether it is namespaced.
UNDISCOVERED = {
    "CompositePodGroup": ("compositepodgroups", True),
    "Eviction": ("evictions", True),
    "EvictionRequest": ("evictionrequests", True),
    "PodGroup": ("podgroups", True),
    "PodScheduling": ("podschedulings", True),
    "PodSecurityPolicy": ("podsecuritypolicies", False),
    "ResourcePoolStatusRequest": ("resourcepoolstatusrequests", False),
    "Workload": ("workloads", True),
}

# From Kubernetes' migration guide for deprecated APIs: the first minor version without them.
_RBAC = "ClusterRole ClusterRoleBinding Role RoleBinding"
_REVIEWS = "LocalSubjectAccessReview SelfSubjectAccessReview SelfSubjectRulesReview SubjectAccessReview"
_WEBHOOKS = "MutatingWebhookConfiguration ValidatingWebhookConfiguration"
REMOVED_LONG_AGO = (
    (16, "apps/v1beta1", "ControllerRevision Deployment StatefulSet"),
    (16, "apps/v1beta2", "ControllerRevision DaemonSet Deployment ReplicaSet StatefulSet"),
    (16, "extensions/v1beta1", "DaemonSet Deployment NetworkPolicy PodSecurityPolicy ReplicaSet"),
    (21, "batch/v2alpha1", "CronJob"),
    (22, "admissionregistration.k8s.io/v1beta1", _WEBHOOKS),
    (22, "apiextensions.k8s.io/v1beta1", "CustomResourceDefinition"),
    (22, "apiregistration.k8s.io/v1beta1", "APIService"),
    (22, "authentication.k8s.io/v1beta1", "TokenReview"),
    (22, "authorization.k8s.io/v1beta1", _REVIEWS),
    (22, "certificates.k8s.io/v1beta1", "CertificateSigningRequest"),
    (22, "coordination.k8s.io/v1beta1", "Lease"),
    (22, "extensions/v1beta1", "Ingress"),
    (22, "networking.k8s.io/v1beta1", "Ingress IngressClass"),
    (22, "rbac.authorization.k8s.io/v1beta1", _RBAC),
    (22, "scheduling.k8s.io/v1beta1", "PriorityClass"),
    (22, "storage.k8s.io/v1beta1", "CSIDriver CSINode StorageClass VolumeAttachment"),
    (23, "rbac.authorization.k8s.io/v1alpha1", _RBAC),
    (23, "scheduling.k8s.io/v1alpha1", "PriorityClass"),
    (25, "autoscaling/v2beta1", "HorizontalPodAutoscaler"),
    (25, "batch/v1beta1", "CronJob"),
    (25, "discovery.k8s.io/v1beta1", "EndpointSlice"),
    (25, "events.k8s.io/v1beta1", "Event"),
    (25, "node.k8s.io/v1beta1", "RuntimeClass"),
    (25, "policy/v1beta1", "PodDisruptionBudget PodSecurityPolicy"),
)


def group_of(api_version):
    return api_version.rpartition("/")[0]


def served_by(plane):
    """The plural and scope of each kind."""
    groups = plane.request("GET", "/apis")[1]["groups"]
    paths = ["/api/v1", *(f"/apis/{v['groupVersion']}" for group in groups for v in group["versions"])]
    return {
        (listing["groupVersion"], resource["kind"]): (resource["name"], resource["namespaced"])
        for listing in (plane.request("GET", path)[1] for path in paths)
        for resource in listing["resources"]
        if "/" not in resource["name"]
    }


def discover(version, flags=()):
    with control_plane(version, flags=flags) as plane:
        return served_by(plane)


def lifetimes():
    """The minor versions that bring in and remove each kind."""
    minors = defaultdict(list)
    for minor in range(OLDEST[1], NEWEST[1] + 1):
        for api_version, kind in published_kinds((1, minor)):
            metadata = schema_of((1, minor), api_version, kind).get("properties", {}).get("metadata", {})
            is_object = metadata.get("x-type", "").endswith(".ObjectMeta")
            if is_object and (group_of(api_version), kind) not in NOT_RESOURCES:
                minors[api_version, kind].append(minor)
    old = {(api, kind): (0, minor) for minor, api, kinds in REMOVED_LONG_AGO for kind in kinds.split()}
    return old | {
        key: (0 if seen[0] == OLDEST[1] else seen[0], None if seen[-1] == NEWEST[1] else seen[-1] + 1)
        for key, seen in minors.items()
    }


def maturity(api_version):
    major, stage, number = re.fullmatch(r"(?:.*/)?v(\d+)(alpha|beta|)(\d*)", api_version).groups()
    return ("alpha", "beta", "").index(stage), int(major), int(number or 0)


def replacement(api_version, kind, lives):
    """The most mature version of the same kind. All of `extensions` moved to other groups."""
    heirs = [
        other
        for (other, other_kind), (_, removed) in lives.items()
        if other_kind == kind and not removed and group_of(api_version) in (group_of(other), "extensions")
    ]
    return max(heirs, key=maturity, default="-")


def main():
    by_default = {key for version in SERVERS for key in discover(version)}
    names = UNDISCOVERED | {
        kind: found for version in SERVERS for (_, kind), found in discover(version, EVERYTHING_ON).items()
    }
    lives = lifetimes()
    lines = [HEADER]
    for (api_version, kind), (introduced, removed) in sorted(lives.items()):
        plural, namespaced = names[kind]
        too_old_to_ask = removed and removed <= OLDEST[1] and "alpha" not in api_version
        is_on = (api_version, kind) in by_default or too_old_to_ask or maturity(api_version)[0] == 2
        ending = f"1.{removed} {replacement(api_version, kind, lives)}" if removed else "- -"
        scope = "Namespaced" if namespaced else "Cluster"
        lines.append(
            f"{api_version} {kind} {plural} {scope} 1.{introduced} {ending} {'on' if is_on else 'off'}"
        )
    TABLE.write_text("\n".join(lines) + "\n")


if __name__ == "__main__":
    main()
