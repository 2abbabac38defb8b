# Fields of a type that exclude one another. Setting one usually drops the others.
Volume: &sources
  [awsElasticBlockStore, azureDisk, azureFile, cephfs, cinder, configMap, csi, downwardAPI, emptyDir, ephemeral,
   fc, flexVolume, flocker, gcePersistentDisk, gitRepo, glusterfs, hostPath, image, iscsi, local, nfs,
   persistentVolumeClaim, photonPersistentDisk, portworxVolume, projected, quobyte, rbd, scaleIO, secret,
   storageos, vsphereVolume]
PersistentVolumeSpec: *sources
VolumeProjection: [clusterTrustBundle, configMap, downwardAPI, podCertificate, secret, serviceAccountToken]
DownwardAPIVolumeFile: [fieldRef, resourceFieldRef]
Probe: [exec, grpc, httpGet, tcpSocket]
LifecycleHandler: [exec, httpGet, sleep, tcpSocket]
EnvVar: [value, valueFrom]
EnvVarSource: [configMapKeyRef, fieldRef, fileKeyRef, resourceFieldRef, secretKeyRef]
EnvFromSource: [configMapRef, secretRef]
VolumeMount: [subPath, subPathExpr]
PodResourceClaim: [resourceClaimName, resourceClaimTemplateName]
PodFailurePolicyRule: [onExitCodes, onPodConditions]
PodDisruptionBudgetSpec: [maxUnavailable, minAvailable]
IngressBackend: [resource, service]
ServiceBackendPort: [name, number]
WebhookClientConfig: [service, url]
ParamRef: [name, selector]
DeviceRequest: [exactly, firstAvailable]
FCVolumeSource: [targetWWNs, wwids]
FlockerVolumeSource: [datasetName, datasetUUID]
