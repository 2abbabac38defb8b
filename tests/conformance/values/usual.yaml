# Values that people write. A key is `Type.field`, a type, or a field's name, tried in that order.
# Lists and maps name the values of their items. Enumerations come from the server's own schema.
any string: [alpha, beta, gamma]
any integer: [1, 2, 3, 10, 30]
any number: [1, 2.5]
any boolean: [true, false]
any bytes: [YQ==, c2VjcmV0, aGVsbG8gd29ybGQ=]
any Quantity: ["1", 2, 0.5, 500m, 1Gi, 1024Mi, 2Gi, 1G, 1000M, "1e3"]
any IntOrString: [1, 2, 25%, 50%]
any Time: ["2024-05-01T10:00:00Z", "2024-05-01T12:00:00+02:00"]
any MicroTime: ["2024-05-01T10:00:00.000000Z", "2024-05-02T10:00:00.123456Z"]
any key: [team, tier, example.com/owner, app.kubernetes.io/version]
keys of annotations: [team, example.com/owner, example.com/checksum, kubernetes.io/description, kubernetes.io/ingress.class, volume.beta.kubernetes.io/storage-class]
keys of resources: [cpu, memory, ephemeral-storage]
keys of VolumeResourceRequirements.requests: [storage]
keys of capacity: [storage]
keys of hard: [cpu, pods, requests.memory, limits.cpu, services, count/jobs.batch, requests.example.com/gpu]
keys of data: &files [a.conf, KEY, tls.crt, .hidden]
keys of stringData: *files
keys of binaryData: [logo.png, b.bin]

# Metadata and selectors
finalizers: [example.com/keep, example.com/clean]
OwnerReference: [{apiVersion: v1, kind: ConfigMap, name: owner, uid: 6f1c}, {apiVersion: apps/v1, kind: Deployment, name: o, uid: 77aa}]
apiVersion: [v1, apps/v1]
LabelSelector: [{matchLabels: {app: web}}, {matchLabels: {tier: db}}, {matchExpressions: [{key: tier, operator: Exists}]}]
LabelSelectorRequirement: &requirements [{key: tier, operator: In, values: [a, b]}, {key: zone, operator: DoesNotExist}]
LabelSelectorRequirement.operator: [In, NotIn, Exists, DoesNotExist]
NodeSelectorRequirement: *requirements
NodeSelectorTerm: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}, {matchFields: [{key: metadata.name, operator: In, values: [n1]}]}]
NodeSelectorTerm.matchFields: [{key: metadata.name, operator: In, values: [n1]}]
namespace: [shop, default]

# Pods
Container: [{name: side, image: "proxy:1"}, {name: helper, image: helper}]
image: ["app:1", "app:2", "app:latest", app, "registry.example.com:5000/app"]
port: [80, 8080, 443, http]
containerPort: [80, 8080, 9090]
hostPort: [8080, 9090]
hostIP: &ips [10.0.0.1, 10.0.0.2, "fd00::1"]
ip: *ips
nameservers: *ips
protocol: [TCP, UDP, SCTP]
Probe: [{httpGet: {port: 80}}, {exec: {command: ["true"]}}, {tcpSocket: {port: 80}}, {grpc: {port: 9000}}]
LifecycleHandler: [{httpGet: {port: 80}}, {exec: {command: [sleep, "5"]}}]
ExecAction: [{command: ["true"]}]
successThreshold: [1, 1, 2]
EnvVar: [{name: MODE, value: fast}, {name: LEVEL, value: "3"}, {name: POD, valueFrom: {fieldRef: {fieldPath: metadata.name}}}]
EnvVarSource: [{fieldRef: {fieldPath: metadata.name}}, {secretKeyRef: {name: s, key: k}}]
EnvFromSource: [{configMapRef: {name: settings}}, {secretRef: {name: keys}}]
ConfigMapKeySelector: &key [{name: settings, key: a}]
SecretKeySelector: *key
LocalObjectReference: &named [{name: alpha}, {name: beta}]
ConfigMapEnvSource: *named
SecretEnvSource: *named
ConfigMapVolumeSource: *named
ConfigMapProjection: *named
SecretProjection: *named
SecretVolumeSource: [{secretName: keys}]
SecretReference: [{name: keys, namespace: shop}]
fieldPath: [metadata.name, metadata.namespace, "metadata.labels['app']", status.podIP]
ObjectFieldSelector.apiVersion: [v1]
ResourceFieldSelector: [{resource: limits.cpu, containerName: main}]
ResourceFieldSelector.resource: [limits.cpu, requests.memory]
divisor: ["1", 1m, 1Mi]
DownwardAPIVolumeFile: [{path: name, fieldRef: {fieldPath: metadata.name}}]
VolumeMount.name: [data]
VolumeDevice.name: [data]
mountPath: [/data, /etc/app, /tmp]
devicePath: [/dev/xvda]
mode: &modes [256, 420, 511]
defaultMode: *modes
expirationSeconds: [600, 3600, 7200]
medium: [Memory, ""]
PersistentVolumeClaimSpec: [{accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}]
PersistentVolumeClaim: [{metadata: {name: logs}, spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}]
EphemeralVolumeSource: [{volumeClaimTemplate: {spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}}}]
Toleration: [{key: gpu, operator: Exists}, {key: pool, value: a, effect: NoSchedule}, {key: down, operator: Exists, effect: NoExecute, tolerationSeconds: 60}]
topologyKey: [kubernetes.io/hostname, topology.kubernetes.io/zone]
serviceAccountName: &accounts [runner, default]
PodSpec.serviceAccount: *accounts
priorityClassName: [high, system-node-critical]
runtimeClassName: [sandbox]
Container.restartPolicy: [Always]
PodOS.name: [linux, windows]
Sysctl.name: [net.core.somaxconn, kernel.shm_rmid_forced]
add: &capabilities [NET_ADMIN, ALL]
drop: *capabilities
resourceName: [cpu, memory]
ContainerResizePolicy.restartPolicy: [NotRequired, RestartContainer]
PodResourceClaim: [{name: gpu, resourceClaimName: gpu}]
recursiveReadOnly: [Disabled, IfPossible, Enabled]
seLinuxChangePolicy: [Recursive]

# Workloads
schedule: ["*/5 * * * *", "0 3 * * 1", "@daily"]
timeZone: [Etc/UTC, Europe/Paris]
progressDeadlineSeconds: [600, 120]
revisionHistoryLimit: [10, 3]
whenDeleted: &retention [Retain, Delete]
whenScaled: *retention
managedBy: [example.com/queue, kubernetes.io/job-controller]
PodFailurePolicyRule: [{action: Ignore, onExitCodes: {operator: In, values: [42]}}, {action: FailJob, onPodConditions: [{type: DisruptionTarget, status: "True"}]}]
status: ["True", "False"]
SuccessPolicyRule: [{succeededCount: 1}, {succeededIndexes: "0"}]
succeededIndexes: ["0", 0-1]

# Volumes
accessModes: [ReadWriteOnce, ReadOnlyMany, ReadWriteMany]
storageClassName: [standard, expanding, missing]
HostPathVolumeSource.path: &absolute [/mnt/a, /mnt/b]
NFSVolumeSource.path: *absolute
LocalVolumeSource.path: *absolute
driver: &drivers [disk.example.com, file.example.com]
driverName: *drivers
provisioner: *drivers
iqn: &iqns ["iqn.2001-04.com.example:disk1"]
initiatorName: *iqns
registry: ["registry:7861"]
diskURI: ["https://127.0.0.1/disk.vhd"]
FCVolumeSource: [{targetWWNs: ["500a0982991b8dc5"], lun: 1}, {wwids: [3600508b4]}]
FlockerVolumeSource: [{datasetName: data}]
ScaleIOPersistentVolumeSource: &scaleio [{gateway: g, system: s, volumeName: v, secretRef: {name: keys}}]
ScaleIOVolumeSource: *scaleio
StorageOSPersistentVolumeSource: &storageos [{volumeName: v}]
StorageOSVolumeSource: *storageos
VolumeNodeAffinity: [{required: {nodeSelectorTerms: [{matchExpressions: [{key: zone, operator: In, values: [a]}]}]}}]
TypedLocalObjectReference: &sources [{kind: PersistentVolumeClaim, name: old}, {apiGroup: snapshot.storage.k8s.io, kind: VolumeSnapshot, name: s}]
TypedObjectReference: *sources
apiGroup: [example.com, snapshot.storage.k8s.io]
TopologySelectorTerm: [{matchLabelExpressions: [{key: zone, values: [a]}]}, {matchLabelExpressions: [{key: rack, values: [b, c]}]}]
fsGroupPolicy: [File, None, ReadWriteOnceWithFSType]
volumeLifecycleModes: [Persistent, Ephemeral]

# Networking
ServicePort: [{name: web, port: 8080}, {name: dns, port: 53, protocol: UDP}, {name: admin, port: 9000, targetPort: admin}]
targetPort: [80, 8080, http]
nodePort: [30080, 30043, 30010]
healthCheckNodePort: [30020, 30021]
clusterIP: &cluster-ips [127.96.0.50, 127.96.0.51, None]
clusterIPs: *cluster-ips
ipFamilies: [IPv4, IPv4, IPv6]
externalIPs: *ips
loadBalancerIP: *ips
addresses: *ips
loadBalancerSourceRanges: &ranges [10.0.0.0/8, 192.168.0.0/16, "fd00::/64"]
cidr: *ranges
except: [10.1.0.0/16, 10.2.3.0/24]
loadBalancerClass: [example.com/lb, internal]
externalName: &hosts [db.example.com, shop.example.org]
host: *hosts
hosts: *hosts
appProtocol: [http, kubernetes.io/h2c]
trafficDistribution: [PreferClose, PreferSameZone, PreferSameNode]
SessionAffinityConfig: [{clientIP: {timeoutSeconds: 600}}, {clientIP: {timeoutSeconds: 10800}}]
IngressBackend: [{service: {name: web, port: {number: 80}}}, {resource: {apiGroup: example.com, kind: Bucket, name: b}}]
IngressServiceBackend: [{name: web, port: {name: http}}]
ServiceBackendPort: [{number: 80}, {name: http}]
HTTPIngressPath: [{path: /api, pathType: Prefix, backend: {service: {name: api, port: {number: 80}}}}]
HTTPIngressPath.path: [/, /api, /v1/items]
ingressClassName: [nginx, other]
IngressClassSpec.controller: [example.com/a, example.com/b]
IngressClassParametersReference.scope: [Cluster, Namespace]
NetworkPolicyPeer: [{podSelector: {}}, {ipBlock: {cidr: 10.0.0.0/8}}, {namespaceSelector: {matchLabels: {team: a}}}]
NetworkPolicyPort: [{port: 80}, {port: 53, protocol: UDP}]
endPort: [9000, 100]
policyTypes: [Ingress, Egress]
EndpointSubset: [{addresses: [{ip: 10.0.0.3}], ports: [{port: 80}]}, {notReadyAddresses: [{ip: 10.0.0.4}], ports: [{name: dns, port: 53}]}]
podCIDR: *ranges
podCIDRs: *ranges
cidrs: [10.96.0.0/16, "fd00::/112"]

# Configuration and limits
Secret.type: [Opaque, kubernetes.io/tls, example.com/token, kubernetes.io/basic-auth]
NamespaceSpec.finalizers: [kubernetes, example.com/keep]
LimitRangeItem.type: [Container, Pod, PersistentVolumeClaim]
scopes: [BestEffort, NotBestEffort, Terminating, NotTerminating, PriorityClass]
ScopedResourceSelectorRequirement: [{scopeName: PriorityClass, operator: In, values: [high]}, {scopeName: Terminating, operator: Exists}]
PriorityClass.value: [10, 1000, -5]
LeaseSpec.strategy: [OldestEmulationVersion, example.com/mine]
signerName: [example.com/signer, kubernetes.io/kube-apiserver-client]
usages: [client auth, digital signature, server auth]

# Access
PolicyRule: [{apiGroups: [""], resources: [pods], verbs: [get]}, {nonResourceURLs: [/metrics], verbs: [get]}]
verbs: [get, list, "*"]
apiGroups: ["", apps, "*"]
apiVersions: [v1, "*"]
resources: [pods, deployments, pods/status, "*"]
nonResourceURLs: [/healthz, /api/*, "*"]
RoleRef: [{kind: ClusterRole, name: view}, {apiGroup: rbac.authorization.k8s.io, kind: ClusterRole, name: edit}]
RoleRef.kind: [Role, ClusterRole]
RoleRef.apiGroup: [rbac.authorization.k8s.io]
RoleBinding.subjects: &subjects [{kind: User, name: ann}, {kind: Group, name: devs}, {kind: ServiceAccount, name: runner, namespace: shop}]
ClusterRoleBinding.subjects: *subjects
Subject.kind: [User, Group, ServiceAccount]
Subject.apiGroup: [rbac.authorization.k8s.io, ""]
AggregationRule: [{clusterRoleSelectors: [{matchLabels: {aggregate: "true"}}]}]

# Autoscaling
CrossVersionObjectReference: [{apiVersion: apps/v1, kind: Deployment, name: web}, {apiVersion: apps/v1, kind: StatefulSet, name: db}]
MetricSpec:
  - {type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 80}}}
  - {type: ContainerResource, containerResource: {name: memory, container: main, target: {type: AverageValue, averageValue: 1Gi}}}
  - {type: Pods, pods: {metric: {name: rps}, target: {type: AverageValue, averageValue: "10"}}}
  - {type: Object, object: {describedObject: {kind: Service, name: web}, metric: {name: rps}, target: {type: Value, value: "10"}}}
  - {type: External, external: {metric: {name: queue}, target: {type: Value, value: "30"}}}
MetricSpec.type: [Resource, ContainerResource, Pods, Object, External]
MetricTarget: [{type: Utilization, averageUtilization: 60}, {type: AverageValue, averageValue: 500m}, {type: Value, value: "5"}]
MetricTarget.type: [Utilization, Value, AverageValue]
ResourceMetricSource.name: [cpu, memory]
ContainerResourceMetricSource.name: [cpu, memory]
HPAScalingPolicy.type: [Pods, Percent]
selectPolicy: [Max, Min, Disabled]
stabilizationWindowSeconds: [0, 60, 300]
targetCPUUtilizationPercentage: [50, 80]

# Extending the server
url: ["https://127.0.0.1:1/check", "https://127.0.0.1:1"]
WebhookClientConfig: [{service: {name: hook, namespace: shop}}, {url: "https://127.0.0.1:1/check"}]
ServiceReference: [{name: hook, namespace: shop}]
ServiceReference.path: [/, /validate, /v1/mutate/]
MutatingWebhook: &hooks [{name: more.example.com, clientConfig: {service: {name: hook, namespace: shop}}, sideEffects: None, admissionReviewVersions: [v1]}]
ValidatingWebhook: *hooks
MutatingWebhook.name: &hook-names [a.example.com, b.example.com]
ValidatingWebhook.name: *hook-names
admissionReviewVersions: &reviews [v1, v1beta1]
conversionReviewVersions: *reviews
RuleWithOperations: &rules [{apiGroups: [example.com], apiVersions: [v1], operations: [CREATE], resources: [widgets]}]
NamedRuleWithOperations: *rules
operations: [CREATE, UPDATE, DELETE, CONNECT, "*"]
scope: [Cluster, Namespaced, "*"]
expression: ["true", "1 < 2"]
messageExpression: &texts ["'no'", "'not ' + 'so'"]
valueExpression: *texts
Validation.reason: [Forbidden, Invalid, RequestEntityTooLarge]
validationActions: [Deny, Warn, Audit]
ParamKind: [{apiVersion: v1, kind: ConfigMap}]
ParamRef: [{name: limits, parameterNotFoundAction: Deny}]
parameterNotFoundAction: [Allow, Deny]
PolicyRulesWithSubjects: [{subjects: [{kind: Group, group: {name: devs}}], nonResourceRules: [{verbs: [get], nonResourceURLs: [/healthz]}]}]
PolicyRulesWithSubjects.subjects: [{kind: User, user: {name: ann}}, {kind: Group, group: {name: devs}}, {kind: ServiceAccount, serviceAccount: {name: "*", namespace: shop}}]
ResourcePolicyRule: [{verbs: [get], apiGroups: [""], resources: [pods], namespaces: [shop]}]
FlowDistinguisherMethod.type: [ByUser, ByNamespace]
LimitResponse.type: [Queue, Reject]
PriorityLevelConfigurationSpec.type: [Limited, Exempt]
CustomResourceConversion.strategy: [None, Webhook]
JSONSchemaProps: [{type: string}, {type: integer}, {type: object}]
JSONSchemaProps.type: [object, string, integer, array]
CustomResourceColumnDefinition.type: [string, integer, date]
jsonPath: [.spec.size, .metadata.name]
specReplicasPath: [.spec.replicas]
statusReplicasPath: [.status.replicas]
labelSelectorPath: [.status.selector]
rule: ["true", "self == oldSelf"]

# Devices
DeviceRequest: [{name: nic, exactly: {deviceClassName: nic.example.com}}, {name: any, firstAvailable: [{name: big, deviceClassName: gpu.example.com}]}]
DeviceSelector: [{cel: {expression: "device.driver == 'gpu.example.com'"}}]
DeviceConstraint: [{matchAttribute: example.com/numa}]
matchAttribute: [example.com/numa, example.com/model]
DeviceClassConfiguration: &opaque [{opaque: {driver: gpu.example.com, parameters: {mode: shared}}}]
DeviceClaimConfiguration: *opaque
RawExtension: [{mode: shared}, {kind: Settings, size: 2}]
DeviceConstraint.requests: [gpu]
DeviceClaimConfiguration.requests: [gpu]
allocationMode: [ExactCount, All]
extendedResourceName: [example.com/gpu]
