# Format 1, as released. It must always open: do not edit it.
format: 1
fail-on: warning
baseline: baseline.json
rules: {revision-churn: error, config-not-reloaded: off}
ignore:
  - {rule: [invalid-value], object: ConfigMap/Legacy-*, path: app.yaml, target: app, reason: renamed next quarter}
defaults: {offline: true, kube-version: "1.34"}
targets:
  app: {files: [app.yaml], applier: server-side, namespace: shop}
