apiVersion: v1
kind: LimitRange
metadata: {name: limits, namespace: fenced}
spec: {limits: [{type: Container, max: {cpu: 2}, min: {cpu: 100m}, default: {memory: 1Gi}}]}
---
apiVersion: v1
kind: LimitRange
metadata: {name: claims, namespace: fenced}
spec: {limits: [{type: PersistentVolumeClaim, max: {storage: 5Gi}}, {type: Pod, max: {cpu: 4}}]}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: quota, namespace: fenced}
spec: {hard: {pods: 10, requests.cpu: 4}}
---
apiVersion: v1
kind: ResourceQuota
metadata: {name: scoped, namespace: fenced}
spec: {hard: {pods: 10}, scopes: [NotTerminating]}
---
apiVersion: policy/v1
kind: PodDisruptionBudget
metadata: {name: web, namespace: shop}
spec: {minAvailable: 1, selector: {matchLabels: {app: web}}}
---
apiVersion: scheduling.k8s.io/v1
kind: PriorityClass
metadata: {name: batch}
value: 10
---
apiVersion: node.k8s.io/v1
kind: RuntimeClass
metadata: {name: kata}
handler: kata
---
apiVersion: autoscaling/v1
kind: HorizontalPodAutoscaler
metadata: {name: old, namespace: shop}
spec: {maxReplicas: 10, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: plain, namespace: shop}
spec: {maxReplicas: 10, scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}}
---
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: tuned, namespace: shop}
spec:
  minReplicas: 2
  maxReplicas: 10
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  metrics: [{type: Resource, resource: {name: cpu, target: {type: Utilization, averageUtilization: 70}}}]
  behavior: {scaleDown: {stabilizationWindowSeconds: 60}}
