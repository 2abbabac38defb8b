"""The objects that a new cluster makes for itself, as listed from Kubernetes 1.34."""

STOCK_NAMESPACES = ("default", "kube-node-lease", "kube-public", "kube-system")

IN_EVERY_NAMESPACE = (("ServiceAccount", "default"), ("ConfigMap", "kube-root-ca.crt"))

_BOUND_ROLES = """
    cluster-admin system:basic-user system:controller:attachdetach-controller
    system:controller:certificate-controller system:controller:clusterrole-aggregation-controller
    system:controller:cronjob-controller system:controller:daemon-set-controller
    system:controller:deployment-controller system:controller:disruption-controller
    system:controller:endpoint-controller system:controller:endpointslice-controller
    system:controller:endpointslicemirroring-controller system:controller:ephemeral-volume-controller
    system:controller:expand-controller system:controller:generic-garbage-collector
    system:controller:horizontal-pod-autoscaler system:controller:job-controller
    system:controller:legacy-service-account-token-cleaner system:controller:namespace-controller
    system:controller:node-controller system:controller:persistent-volume-binder
    system:controller:pod-garbage-collector system:controller:pv-protection-controller
    system:controller:pvc-protection-controller system:controller:replicaset-controller
    system:controller:replication-controller system:controller:resource-claim-controller
    system:controller:resourcequota-controller system:controller:root-ca-cert-publisher
    system:controller:route-controller system:controller:selinux-warning-controller
    system:controller:service-account-controller system:controller:service-cidrs-controller
    system:controller:service-controller system:controller:statefulset-controller
    system:controller:ttl-after-finished-controller system:controller:ttl-controller
    system:controller:validatingadmissionpolicy-status-controller
    system:controller:volumeattributesclass-protection-controller system:discovery
    system:kube-controller-manager system:kube-dns system:kube-scheduler system:monitoring system:node
    system:node-proxier system:public-info-viewer system:service-account-issuer-discovery
    system:volume-scheduler
"""
_UNBOUND_ROLES = """
    admin edit system:aggregate-to-admin system:aggregate-to-edit system:aggregate-to-view
    system:auth-delegator system:certificates.k8s.io:certificatesigningrequests:nodeclient
    system:certificates.k8s.io:certificatesigningrequests:selfnodeclient
    system:certificates.k8s.io:kube-apiserver-client-approver
    system:certificates.k8s.io:kube-apiserver-client-kubelet-approver
    system:certificates.k8s.io:kubelet-serving-approver system:certificates.k8s.io:legacy-unknown-approver
    system:heapster system:kube-aggregator system:kubelet-api-admin system:node-bootstrapper
    system:node-problem-detector system:persistent-volume-provisioner view
"""

# Names, by group, kind and namespace.
STOCK_OBJECTS: dict[tuple[str, str, str | None], str] = {
    ("", "ConfigMap", "kube-system"): "kube-apiserver-legacy-service-account-token-tracking",
    ("", "Endpoints", "default"): "kubernetes",
    ("", "Service", "default"): "kubernetes",
    ("discovery.k8s.io", "EndpointSlice", "default"): "kubernetes",
    ("flowcontrol.apiserver.k8s.io", "FlowSchema", None): """
        catch-all exempt global-default kube-controller-manager kube-scheduler kube-system-service-accounts
        probes service-accounts system-leader-election system-node-high system-nodes
    """,
    ("flowcontrol.apiserver.k8s.io", "PriorityLevelConfiguration", None): """
        catch-all exempt global-default leader-election node-high system workload-high workload-low
    """,
    ("networking.k8s.io", "ServiceCIDR", None): "kubernetes",
    ("rbac.authorization.k8s.io", "ClusterRole", None): _BOUND_ROLES + _UNBOUND_ROLES,
    ("rbac.authorization.k8s.io", "ClusterRoleBinding", None): _BOUND_ROLES,
    ("rbac.authorization.k8s.io", "Role", "kube-public"): "system:controller:bootstrap-signer",
    ("rbac.authorization.k8s.io", "Role", "kube-system"): """
        extension-apiserver-authentication-reader system::leader-locking-kube-controller-manager
        system::leader-locking-kube-scheduler system:controller:bootstrap-signer
        system:controller:cloud-provider system:controller:token-cleaner
    """,
    ("rbac.authorization.k8s.io", "RoleBinding", "kube-public"): "system:controller:bootstrap-signer",
    ("rbac.authorization.k8s.io", "RoleBinding", "kube-system"): """
        system::extension-apiserver-authentication-reader system::leader-locking-kube-controller-manager
        system::leader-locking-kube-scheduler system:controller:bootstrap-signer
        system:controller:cloud-provider system:controller:token-cleaner
    """,
    ("scheduling.k8s.io", "PriorityClass", None): "system-cluster-critical system-node-critical",
}

# What the stock bindings give to every authenticated user.
RULES_OF_EVERY_USER = [
    {
        "apiGroups": ["authorization.k8s.io"],
        "resources": ["selfsubjectaccessreviews", "selfsubjectrulesreviews"],
        "verbs": ["create"],
    },
    {"apiGroups": ["authentication.k8s.io"], "resources": ["selfsubjectreviews"], "verbs": ["create"]},
    {
        "nonResourceURLs": [
            *("/api", "/api/*", "/apis", "/apis/*", "/openapi", "/openapi/*"),
            *("/healthz", "/livez", "/readyz", "/version", "/version/"),
        ],
        "verbs": ["get"],
    },
]
