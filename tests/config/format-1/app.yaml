apiVersion: v1
kind: ConfigMap
metadata: {name: Old}
---
apiVersion: v1
kind: ConfigMap
metadata: {name: Legacy-1}
