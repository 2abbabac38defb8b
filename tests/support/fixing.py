"""Manifests as people write them, for the tests of `fix`."""

WEB = """\
# The shop's front end.
apiVersion: apps/v1
kind: Deployment
metadata:
  name: web
spec:
  selector:
    matchLabels:
      app: web  # never change
  template:
    metadata:
      labels:
        app: web
    spec:
      containers:
        - name: main
          image: example.com/web:1
"""
AUTOSCALER = """\
apiVersion: autoscaling/v2
kind: HorizontalPodAutoscaler
metadata: {name: web}
spec:
  scaleTargetRef: {apiVersion: apps/v1, kind: Deployment, name: web}
  maxReplicas: 9
"""


def web(*, spec="", labels="", container=""):
    """WEB with more lines in each of these places."""

    def lines(text, indent):
        return "".join(f"{' ' * indent}{line}\n" for line in text.splitlines())

    text = WEB.replace("\nspec:\n", f"\nspec:\n{lines(spec, 2)}")
    return text.replace("    spec:\n", f"{lines(labels, 8)}    spec:\n") + lines(container, 10)


def settings(data="a: b", name="settings"):
    return f"apiVersion: v1\nkind: ConfigMap\nmetadata:\n  name: {name}\ndata:\n  {data}\n"
