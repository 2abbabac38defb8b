# What kubectl-rehearse needs in order to read a cluster. It reads no Secret: see secret-reader.yaml.
# RBAC cannot say "all but Secrets", so add a rule for each group of custom resources that you apply.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rehearse-reader
rules:
  # Named one by one, as `*` would also grant Secrets, pods/exec and nodes/proxy.
  - apiGroups: [""]
    resources:
      - configmaps
      - endpoints
      - limitranges
      - namespaces
      - nodes
      - persistentvolumeclaims
      - persistentvolumes
      - pods
      - podtemplates
      - replicationcontrollers
      - resourcequotas
      - serviceaccounts
      - services
    verbs: [get, list]
  - apiGroups:
      - admissionregistration.k8s.io
      - apiextensions.k8s.io
      - apiregistration.k8s.io
      - apps
      - autoscaling
      - batch
      - discovery.k8s.io
      - flowcontrol.apiserver.k8s.io
      - networking.k8s.io
      - node.k8s.io
      - policy
      - rbac.authorization.k8s.io
      - resource.k8s.io
      - scheduling.k8s.io
      - storage.k8s.io
    resources: ["*"]
    verbs: [get, list]
  # These name Services, Secrets and workloads, or make Secrets.
  - apiGroups: [gateway.networking.k8s.io]
    resources: [grpcroutes, httproutes, tcproutes, tlsroutes, udproutes]
    verbs: [get, list]
  - apiGroups: [keda.sh]
    resources: [scaledobjects]
    verbs: [get, list]
  - apiGroups: [cert-manager.io]
    resources: [certificates]
    verbs: [get, list]
  - apiGroups: [external-secrets.io]
    resources: [externalsecrets]
    verbs: [get, list]
  - apiGroups: [bitnami.com]
    resources: [sealedsecrets]
    verbs: [get, list]
  - apiGroups: [helm.toolkit.fluxcd.io]
    resources: [helmreleases]
    verbs: [get, list]
  # Their status lists the objects that a sync may prune.
  - apiGroups: [argoproj.io]
    resources: [applications]
    verbs: [get, list]
  - apiGroups: [kustomize.toolkit.fluxcd.io]
    resources: [kustomizations]
    verbs: [get, list]
