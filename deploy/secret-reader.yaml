# Optional. Without it, Secrets in the input and Helm's release records are reported as not checked.
# Whoever holds it can read every Secret's value, so prefer a RoleBinding in each namespace that needs it.
apiVersion: rbac.authorization.k8s.io/v1
kind: ClusterRole
metadata:
  name: rehearse-secret-reader
rules:
  - apiGroups: [""]
    resources: [secrets]
    verbs: [get, list]
