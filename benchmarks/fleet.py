"""A made-up repository of varied applications, before and after a release."""

import random
from pathlib import Path

APPS_IN_A_NAMESPACE = 100
WORDS = (
    "api",
    "auth",
    "billing",
    "cart",
    "email",
    "export",
    "feed",
    "media",
    "search",
    "stock",
    "tax",
    "users",
)

POD = """\
metadata:
  labels:
    app.kubernetes.io/name: {name}
    example.com/build-id: "{build}"
spec:
  serviceAccountName: {name}
{policy}  containers:
    - name: {word}
      image: registry.example.com/{word}/{name}:{tag}
      env:
{env}      resources:
        requests: {{cpu: {cpu}m, memory: {memory}Mi}}
      ports:
        - name: http
          containerPort: {port}
{extras}"""
EXTRAS = (
    "      readinessProbe:\n        httpGet:\n          path: /{word}/ready\n          port: http\n",
    "      securityContext:\n        runAsUser: {port}\n        capabilities:\n          drop: [ALL]\n",
    '      args: ["--listen", ":{port}", "--name", "{name}"]\n',
    "      envFrom:\n        - configMapRef:\n            name: {name}\n",
)
SELECTOR = "selector:\n  matchLabels:\n    app.kubernetes.io/name: {name}\n"
WORKLOADS = (
    *[("apps/v1", "Deployment", "replicas: {replicas}\n" + SELECTOR + "template:\n", 2)] * 6,
    ("apps/v1", "StatefulSet", "serviceName: {name}\nreplicas: {replicas}\n" + SELECTOR + "template:\n", 2),
    ("apps/v1", "DaemonSet", SELECTOR + "template:\n", 2),
    ("batch/v1", "CronJob", 'schedule: "{replicas} * * * *"\njobTemplate:\n  spec:\n    template:\n', 6),
)
ALWAYS = (
    ("v1", "ServiceAccount", ""),
    ("v1", "ConfigMap", "data:\n  MODE: {word}\n  app.ini: |\n    [{word}]\n    port = {port}\n"),
    (
        "v1",
        "Service",
        "spec:\n  selector:\n    app.kubernetes.io/name: {name}\n  ports:\n    - port: {port}\n",
    ),
)
ONE_OF = (
    (
        "policy/v1",
        "PodDisruptionBudget",
        "spec:\n  minAvailable: 1\n  selector:\n    matchLabels: {{app: {name}}}\n",
    ),
    ("v1", "Secret", "stringData:\n  token: {name}-{port}\n"),
    (
        "rbac.authorization.k8s.io/v1",
        "Role",
        'rules:\n  - apiGroups: [""]\n    resources: [pods]\n    verbs: [get]\n',
    ),
    (
        "networking.k8s.io/v1",
        "Ingress",
        "spec:\n  defaultBackend:\n    service:\n      name: {name}\n      port:\n        number: {port}\n",
    ),
)
WEBHOOK = """\
webhooks:
  - name: {name}.example.com
    admissionReviewVersions: [v1]
    sideEffects: None
    clientConfig:
      service: {{name: {backend}, namespace: team-0}}
    objectSelector:
      matchExpressions: [{{key: skip-{name}, operator: DoesNotExist}}]
    namespaceSelector:
      matchExpressions: [{{key: kubernetes.io/metadata.name, operator: NotIn, values: [team-0]}}]
    rules:
      - {{apiGroups: ["*"], apiVersions: ["*"], operations: [CREATE, UPDATE], resources: ["*"]}}
"""


def indented(text, width):
    return "".join(" " * width + line for line in text.splitlines(keepends=True))


def document(api_version, kind, name, namespace, body):
    place = f"  namespace: {namespace}\n" if namespace else ""
    return f"apiVersion: {api_version}\nkind: {kind}\nmetadata:\n  name: {name}\n{place}{body}"


def app_name(number):
    return f"{WORDS[number % len(WORDS)]}-{number}"


def app(number, namespace, *, released, faulty):
    """Five objects. The release gives every tenth app a new image, and every fiftieth only a new build id."""
    chance = random.Random(number)
    name = app_name(number)
    api_version, kind, head, depth = chance.choice(WORKLOADS)
    values = {
        "name": name,
        "word": chance.choice(WORDS),
        "port": chance.randrange(1024, 65000),
        "replicas": chance.randrange(1, 9),
        "cpu": chance.randrange(10, 990),
        "memory": 32 * chance.randrange(1, 30),
        "tag": f"{chance.randrange(9)}.{chance.randrange(30)}.{int(released and number % 10 == 0)}",
        "build": 4711 + (released and number % 50 == 1),
        "policy": "  restartPolicy: OnFailure\n" if kind == "CronJob" else "",
    }
    variables = chance.sample(WORDS, chance.randrange(1, 5))
    env = "".join(
        f'- name: {word.upper()}_LIMIT\n  value: "{chance.randrange(10**6)}"\n' for word in variables
    )
    extras = "".join(chance.sample(EXTRAS, chance.randrange(len(EXTRAS)))).format(**values)
    pod = POD.format(env=indented(env, 8), extras=extras, **values)
    parts = [
        (version, other, body.format(**values)) for version, other, body in (*ALWAYS, chance.choice(ONE_OF))
    ]
    parts.append((api_version, kind, "spec:\n" + indented(head.format(**values) + indented(pod, depth), 2)))
    fault = "  labels: {owner: not valid}\n" if faulty else ""
    return "---\n".join(
        document(version, kind, name, namespace, fault + body) for version, kind, body in parts
    )


def write_fleet(folder: Path, apps, *, released=True, one_namespace=False, faulty=False, webhooks=0):
    for number in range(apps):
        namespace = f"team-{0 if one_namespace else number // APPS_IN_A_NAMESPACE}"
        if not (folder / namespace).exists():
            (folder / namespace).mkdir(parents=True)
            (folder / namespace / "0-namespace.yaml").write_text(
                document("v1", "Namespace", namespace, None, "")
            )
        text = app(number, namespace, released=released, faulty=faulty)
        (folder / namespace / f"{app_name(number)}.yaml").write_text(text)
    for number in range(webhooks):
        name = f"check-{number}"
        body = WEBHOOK.format(name=name, backend=app_name(number % APPS_IN_A_NAMESPACE))
        text = document("admissionregistration.k8s.io/v1", "ValidatingWebhookConfiguration", name, None, body)
        (folder / "team-0" / f"zz-{name}.yaml").write_text(text)
    return folder
