"""What well-known operators make at run time, which no manifest shows."""

from typing import NamedTuple


class Maker(NamedTuple):
    named_at: tuple[str, ...] = ()
    """The fields that name what is made. If none is set, it gets the name of the maker."""
    kinds: tuple[str, ...] = ("Secret",)
    owns: bool = False
    """What it made is deleted with it, unless its own settings say otherwise."""


MAKERS: dict[tuple[str, str], Maker] = {
    ("external-secrets.io", "ExternalSecret"): Maker(("spec.target.name",), owns=True),
    ("external-secrets.io", "ClusterExternalSecret"): Maker(
        ("spec.externalSecretSpec.target.name", "spec.externalSecretName")
    ),
    ("bitnami.com", "SealedSecret"): Maker(owns=True),
    ("cert-manager.io", "Certificate"): Maker(("spec.secretName",)),
    ("trust.cert-manager.io", "Bundle"): Maker(kinds=("ConfigMap", "Secret")),
    ("secrets-store.csi.x-k8s.io", "SecretProviderClass"): Maker(("spec.secretObjects.secretName",)),
    ("secrets.hashicorp.com", "VaultStaticSecret"): Maker(("spec.destination.name",)),
    ("secrets.hashicorp.com", "VaultDynamicSecret"): Maker(("spec.destination.name",)),
    ("secrets.hashicorp.com", "VaultPKISecret"): Maker(("spec.destination.name",)),
    ("onepassword.com", "OnePasswordItem"): Maker(),
    ("isindir.github.com", "SopsSecret"): Maker(("spec.secretTemplates.name",)),
    ("objectbucket.io", "ObjectBucketClaim"): Maker(kinds=("ConfigMap", "Secret")),
}

# Charts give these the name of the application, which is no sign that they make anything.
INERT_KINDS = frozenset(
    """
    ServiceMonitor PodMonitor PrometheusRule Probe ScrapeConfig AlertmanagerConfig GrafanaDashboard
    VMServiceScrape VMPodScrape VMRule PodMonitoring
    HTTPRoute GRPCRoute TLSRoute TCPRoute UDPRoute ReferenceGrant BackendTLSPolicy
    IngressRoute IngressRouteTCP IngressRouteUDP Middleware BackendConfig FrontendConfig
    VirtualService DestinationRule PeerAuthentication AuthorizationPolicy ServiceEntry
    CiliumNetworkPolicy CiliumClusterwideNetworkPolicy DNSEndpoint
    ScaledObject TriggerAuthentication VerticalPodAutoscaler
    Issuer ClusterIssuer SecretStore ClusterSecretStore
    OCIRepository HelmRepository GitRepository
    """.split()  # noqa: SIM905
)

# Annotations that ask an operator to fill in the keys of a ConfigMap or Secret.
FILLED_IN_ON_REQUEST = (
    "secret-generator.v1.mittwald.de/",
    "replicator.v1.mittwald.de/replicate-from",
    "reflector.v1.k8s.emberstack.com/reflects",
    "service.beta.openshift.io/inject-cabundle",
    "kubernetes.io/service-account.name",
    "cert-manager.io/",
)

# Annotations that ask an operator to copy a ConfigMap or Secret into other namespaces.
COPIED_ON_REQUEST = (
    "replicator.v1.mittwald.de/replicate-to",
    "reflector.v1.k8s.emberstack.com/reflection-auto-",
    "kubed.appscode.com/sync",
)

# A Node with a label in one of these domains was made on demand, and so can others be.
ON_DEMAND_NODE_LABELS = ("karpenter.sh/", "eks.amazonaws.com/compute-type", "autoscaling.cast.ai/")
