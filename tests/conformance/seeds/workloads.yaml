apiVersion: apps/v1
kind: Deployment
metadata: {name: plain, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: "app:1"}]
      volumes: [{name: data, emptyDir: {}}]
---
apiVersion: apps/v1
kind: Deployment
metadata: {name: full, namespace: shop, labels: {app: web}}
spec:
  replicas: 3
  strategy: {type: RollingUpdate, rollingUpdate: {maxSurge: 1, maxUnavailable: 0}}
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web, tier: front}, annotations: {checksum: abc}}
    spec:
      serviceAccountName: runner
      initContainers: [{name: init, image: "init:1"}]
      containers:
        - name: main
          image: app:1
          args: [--port, "80"]
          ports: [{name: http, containerPort: 80}, {name: metrics, containerPort: 9090}]
          env: [{name: A, value: a}, {name: B, valueFrom: {secretKeyRef: {name: keys, key: b}}}]
          resources: {requests: {cpu: 500m, memory: 1Gi}, limits: {memory: 1Gi}}
          readinessProbe: {httpGet: {path: /ready, port: http}}
          volumeMounts: [{name: data, mountPath: /data}]
        - {name: proxy, image: proxy}
      volumes: [{name: data, persistentVolumeClaim: {claimName: data}}, {name: config, configMap: {name: settings}}]
---
apiVersion: apps/v1
kind: StatefulSet
metadata: {name: db, namespace: shop}
spec:
  serviceName: db
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: "db:1", volumeMounts: [{name: data, mountPath: /var/db}]}]
  volumeClaimTemplates:
    - metadata: {name: data}
      spec: {accessModes: [ReadWriteOnce], resources: {requests: {storage: 1Gi}}}
---
apiVersion: apps/v1
kind: DaemonSet
metadata: {name: agent, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      hostNetwork: true
      containers: [{name: main, image: "agent:1", ports: [{containerPort: 9100}], securityContext: {privileged: true}}]
      volumes: [{name: data, hostPath: {path: /var/log}}]
      tolerations: [{operator: Exists}]
---
apiVersion: apps/v1
kind: ReplicaSet
metadata: {name: web, namespace: shop}
spec:
  selector: {matchLabels: {app: web}}
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: "app:1"}]
      volumes: [{name: data, emptyDir: {}}]
---
apiVersion: v1
kind: ReplicationController
metadata: {name: web, namespace: shop}
spec:
  template:
    metadata: {labels: {app: web}}
    spec:
      containers: [{name: main, image: "app:1"}]
      volumes: [{name: data, emptyDir: {}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: once, namespace: shop}
spec:
  template:
    spec:
      restartPolicy: Never
      containers: [{name: main, image: "task:1"}]
      volumes: [{name: data, emptyDir: {}}]
---
apiVersion: batch/v1
kind: Job
metadata: {name: suspended, namespace: shop}
spec:
  suspend: true
  completionMode: Indexed
  completions: 3
  parallelism: 3
  template:
    metadata: {labels: {app: web}}
    spec:
      restartPolicy: Never
      containers: [{name: main, image: "task:1"}]
      volumes: [{name: data, emptyDir: {}}]
---
apiVersion: batch/v1
kind: CronJob
metadata: {name: nightly, namespace: shop}
spec:
  schedule: 0 3 * * *
  jobTemplate:
    spec:
      template:
        spec:
          restartPolicy: OnFailure
          containers: [{name: main, image: "task:1"}]
          volumes: [{name: data, emptyDir: {}}]
---
apiVersion: v1
kind: Pod
metadata: {name: bare, namespace: shop}
spec:
  containers: [{name: main, image: "app:1"}]
  volumes: [{name: data, emptyDir: {}}]
---
apiVersion: v1
kind: Pod
metadata: {name: tokenless, namespace: shop}
spec:
  automountServiceAccountToken: false
  activeDeadlineSeconds: 10
  containers: [{name: main, image: "app:1", resources: {limits: {cpu: 1}}}]
  volumes: [{name: data, emptyDir: {}}]
  tolerations:
    - {key: node.kubernetes.io/not-ready, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
    - {key: node.kubernetes.io/unreachable, operator: Exists, effect: NoExecute, tolerationSeconds: 30}
---
apiVersion: v1
kind: PodTemplate
metadata: {name: web, namespace: shop}
template:
  spec:
    initContainers: [{name: side, image: "proxy:1", restartPolicy: Always, ports: [{containerPort: 80, hostPort: 80}]}]
    containers: [{name: main, image: "app:1", volumeMounts: [{name: data, mountPath: /data, readOnly: true}]}]
    volumes: [{name: data, persistentVolumeClaim: {claimName: data}}]
---
apiVersion: v1
kind: PodTemplate
metadata: {name: windows, namespace: shop}
template:
  spec:
    os: {name: windows}
    containers: [{name: main, image: "app:1"}]
    volumes: [{name: data, emptyDir: {}}]
---
apiVersion: v1
kind: Pod
metadata: {name: gated, namespace: shop, labels: {app: web}}
spec:
  schedulingGates: [{name: example.com/quota}]
  nodeSelector: {zone: a}
  containers: [{name: main, image: "app:1"}]
  volumes: [{name: data, emptyDir: {}}]
