# Updates that hang on several fields at once, which a random walk seldom meets. The server is the judge.
# Under each seed of tests/conformance: `was` is merged into it and stored, then `now` is merged in and sent.
Service plain:
  - now: {spec: {type: ExternalName, externalName: db.example.com}}
  - now: {spec: {type: LoadBalancer, externalTrafficPolicy: Local}}
  - now: {spec: {clusterIP: None}}
  - now: {spec: {type: NodePort, ports: [{port: 80, nodePort: 30052}]}}
  - now: {spec: {type: NodePort, ports: [{port: 80, nodePort: 8080}]}}
  - now: {spec: {ports: [{name: a, port: 53}, {name: b, port: 53, protocol: UDP}]}}
  - now: {spec: {ipFamilyPolicy: RequireDualStack}}
  - now: {spec: {ipFamilyPolicy: PreferDualStack}}
  - now: {spec: {externalIPs: [10.0.0.1], externalTrafficPolicy: Local}}
  - now: {metadata: {annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: 10.0.0.0/8}}}
  - now: {metadata: {annotations: {service.kubernetes.io/topology-mode: Auto, service.kubernetes.io/topology-aware-hints: "off"}}}
  - {was: {spec: {clusterIP: ""}}, now: {}}
  - {was: {spec: {externalIPs: [10.0.0.1]}}, now: {spec: {externalIPs: null}}}
  - {was: {spec: {type: NodePort, ports: [{name: a, port: 80, nodePort: 30001}, {name: b, port: 81, protocol: UDP, nodePort: 30001}]}}, now: {}}
  - {was: {spec: {type: NodePort, ports: [{name: a, port: 80, nodePort: 30001}, {name: b, port: 80, protocol: UDP, nodePort: 30001}]}}, now: {}}
Service headless:
  - now: {spec: {clusterIP: null}}
  - now: {spec: {type: NodePort}}
  - {was: {spec: {selector: null}}, now: {spec: {selector: {app: web}}}}
  - {was: {spec: {selector: null}}, now: {spec: {ipFamilyPolicy: SingleStack}}}
Service node-port:
  - now: {spec: {type: ClusterIP}}
  - now: {spec: {type: ClusterIP, ports: [{name: http, port: 80, nodePort: 30002}]}}
  - now: {spec: {ports: [{name: http, port: 80, nodePort: 30043}, {name: tls, port: 443}]}}
  - now: {spec: {ports: [{name: http, port: 80}, {name: tls, port: 443}]}}
Service local:
  - now: {spec: {type: ClusterIP}}
  - now: {spec: {externalTrafficPolicy: Cluster}}
  - now: {spec: {healthCheckNodePort: 30020}}
  - now: {spec: {allocateLoadBalancerNodePorts: false}}
  - now: {metadata: {annotations: {service.beta.kubernetes.io/load-balancer-source-ranges: "10.0.0.0/8, all"}}}
Service external:
  - now: {spec: {internalTrafficPolicy: Near}}
  - now: {spec: {type: ClusterIP, externalName: null, ports: [{port: 80}]}}
PersistentVolumeClaim pending:
  - now: {spec: {resources: {requests: {storage: 2Gi}}}}
  - now: {spec: {resources: {requests: {storage: 1024Mi}}}}
  - now: {spec: {volumeName: a}}
  - {was: {spec: {storageClassName: ""}}, now: {spec: {storageClassName: standard}}}
  - {was: &annotated {metadata: {annotations: {volume.beta.kubernetes.io/storage-class: standard}}}, now: {spec: {storageClassName: standard}}}
  - {was: *annotated, now: {metadata: {annotations: null}, spec: {storageClassName: standard}}}
  - {was: *annotated, now: {spec: {storageClassName: expanding}}}
PersistentVolumeClaim fixed:
  - now: {spec: {resources: {requests: {storage: 2Gi}}}}
PersistentVolumeClaim expanding:
  - now: {spec: {resources: {requests: {storage: 2Gi}}}}
  - now: {spec: {resources: {requests: {storage: 500Mi}}}}
  - {was: {spec: {storageClassName: missing}}, now: {spec: {resources: {requests: {storage: 2Gi}}}}}
  - {was: {spec: {volumeAttributesClassName: gold}, status: {currentVolumeAttributesClassName: gold}}, now: {spec: {volumeAttributesClassName: null}}}
PersistentVolumeClaim growing:
  - now: {spec: {resources: {requests: {storage: 500Mi}}}}
  - now: {spec: {resources: {requests: {storage: 100Mi}}}}
PersistentVolume disk:
  - now: {spec: {csi: {controllerExpandSecretRef: {name: a, namespace: b}}}}
  - {was: {spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: beta.kubernetes.io/arch, operator: In, values: [arm64]}]}]}}}},
     now: {spec: {nodeAffinity: {required: {nodeSelectorTerms: [{matchExpressions: [{key: kubernetes.io/arch, operator: In, values: [arm64]}]}]}}}}}
StorageClass fast:
  - {was: {parameters: null}, now: {parameters: {}}}
VolumeAttributesClass gold:
  - {was: {parameters: {tier: ""}}, now: {metadata: {labels: {a: b}}}}
Role reader:
  - {was: {rules: null}, now: {rules: [{apiGroups: [""], resources: [pods], verbs: [get]}]}}
ConfigMap settings:
  - now: {data: {a.conf: a*1048576}}
  - now: {data: {a.conf: a*1048577}}
  - now: {immutable: true, data: {a.conf: other}}
ConfigMap frozen:
  - now: {metadata: {labels: {team: a}}}
  - {was: {binaryData: null}, now: {binaryData: {}}}
  - {was: {data: null}, now: {data: {}}}
Secret frozen:
  - now: {stringData: null, data: {KEY: YQ==}}
  - now: {stringData: {KEY: b}}
  - {was: {stringData: null}, now: {data: {}}}
Secret written:
  - now: {stringData: {KEY: a*1048577}}
  - now: {stringData: null}
Secret pull:
  - now: {stringData: {.dockerconfigjson: "[]"}}
Namespace guarded:
  - now: {metadata: {labels: {pod-security.kubernetes.io/enforce: strict}}}
  - now: {metadata: {labels: {pod-security.kubernetes.io/enforce-version: "1.30"}}}
  - now: {metadata: {labels: {pod-security.kubernetes.io/enforced: baseline}}}
  - now: {metadata: {labels: {kubernetes.io/metadata.name: other}}}
Ingress annotated:
  - now: {spec: {ingressClassName: other}}
  - {was: {spec: {ingressClassName: other}}, now: {}}
  - {was: {spec: {ingressClassName: nginx}}, now: {}}
NetworkPolicy deny:
  - now: {spec: {egress: [{}]}}
HorizontalPodAutoscaler plain:
  - now: {spec: {minReplicas: 0}}
  - now: {spec: {minReplicas: 0, metrics: [{type: External, external: {metric: {name: q}, target: {type: Value, value: 1}}}]}}
  - now: {spec: {behavior: {scaleUp: {policies: []}}}}
  - now: {spec: {scaleTargetRef: {apiVersion: v1}}}
  - {was: {spec: {scaleTargetRef: {apiVersion: null}}}, now: {}}
PriorityClass batch:
  - now: {globalDefault: true}
CustomResourceDefinition widgets.example.com:
  - now: {spec: {versions: [{name: v1, served: true, storage: true, schema: {openAPIV3Schema: {type: object}}, subresources: {status: {enabled: true}}}]}}
