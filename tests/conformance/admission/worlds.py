"""Generates namespaces with admission settings of one family, and the writes to try in each."""

from typing import NamedTuple

from tests.conformance.admission import objects
from tests.conformance.admission.objects import AMOUNTS, some, thing

RBAC = "rbac.authorization.k8s.io/v1"
ADMISSION = "admissionregistration.k8s.io/v1"
WRITES_EACH = 10


class World(NamedTuple):
    labels: dict
    """Of its Namespace."""
    existing: list
    """Written before the settings."""
    settings: list
    writes: list
    """Each is applied server-side. One that holds `delete` is deleted instead."""
    user: str | None = None


def pod_security(chance, _namespace):
    labels = {"pod-security.kubernetes.io/enforce": chance.choice(["baseline", "baseline", "restricted"])}
    if chance.random() < 0.7:
        minor = chance.choice([0, 7, 8, 18, 19, 21, 22, 23, 24, 25, 26, 27, 28, 29, 30, 31, 32, 33, 34, 50])
        labels["pod-security.kubernetes.io/enforce-version"] = f"v1.{minor}"
    return World(labels, [], [], [objects.guarded_pod(chance, f"p{n}") for n in range(WRITES_EACH)])


def limit_ranges(chance, _namespace):
    def bounds(kind):
        keys = ["min", *(["defaultRequest", "default"] if kind == "Container" else []), "max"]
        limit = {"type": kind}
        for name in ["storage"] if kind == "PersistentVolumeClaim" else some(chance, ["cpu", "memory"], 1):
            chosen = some(chance, keys, 1)
            amounts = sorted(chance.choices(range(len(AMOUNTS[name])), k=len(chosen)))
            for key, index in zip(chosen, amounts, strict=True):
                index = {"min": index // 2, "max": max(index, 4)}.get(key, index)
                limit.setdefault(key, {})[name] = AMOUNTS[name][index]
            if "min" not in chosen and name != "storage" and chance.random() < 0.3:
                limit.setdefault("maxLimitRequestRatio", {})[name] = chance.choice(["1", "1.1", "2", "4"])
        return limit

    limits = [bounds(kind) for kind in some(chance, ["Container", "Pod", "PersistentVolumeClaim"], 1)]
    makers = chance.choices([objects.sized_pod, objects.claim], [4, 1], k=WRITES_EACH)
    writes = [make(chance, f"o{n}") for n, make in enumerate(makers)]
    return World({}, [], [thing("v1", "LimitRange", "limits", spec={"limits": limits})], writes)


COMPUTE = {
    "pods": ["1", "3", "5"],
    **{f"{side}cpu": ["1", "4", "8"] for side in ("", "requests.", "limits.")},
    **{f"{side}memory": ["1Gi", "4G", "8Gi"] for side in ("", "requests.", "limits.")},
}
EXTRA = {"requests.example.com/gpu": ["0", "2"], "requests.ephemeral-storage": ["1Gi"], "count/pods": ["4"]}
COUNTS = """configmaps count/configmaps secrets services services.nodeports services.loadbalancers
    persistentvolumeclaims fast.storageclass.storage.k8s.io/persistentvolumeclaims count/deployments.apps"""
STORAGE = dict.fromkeys(
    ["requests.storage", "fast.storageclass.storage.k8s.io/requests.storage"], ("3Gi", "20G")
)
SCOPES = ["Terminating", "NotTerminating", "BestEffort", "NotBestEffort", "CrossNamespacePodAffinity"]


def quotas(chance, _namespace):
    is_for_pods = chance.random() < 0.55

    def quota(name):
        spec, choices = {}, COMPUTE | EXTRA
        if not is_for_pods:
            choices = dict.fromkeys(COUNTS.split(), ("0", "1", "2", "3")) | STORAGE
        elif chance.random() < 0.35:
            spec["scopes"] = [chance.choice(SCOPES)]
            choices = {"pods": ["0", "1"]} if spec["scopes"] == ["BestEffort"] else COMPUTE
        elif chance.random() < 0.35:
            term = {
                "scopeName": "PriorityClass",
                "operator": chance.choice(["In", "NotIn", "Exists", "DoesNotExist"]),
            }
            term |= {"values": ["high"]} if term["operator"].endswith("In") else {}
            spec["scopeSelector"], choices = {"matchExpressions": [term]}, COMPUTE
        names = chance.sample(sorted(choices), min(len(choices), chance.randint(1, 2 if is_for_pods else 6)))
        return thing(
            "v1", "ResourceQuota", name, spec={**spec, "hard": {n: chance.choice(choices[n]) for n in names}}
        )

    others = [
        objects.service,
        objects.service,
        objects.claim,
        objects.settings,
        objects.secret,
        objects.workload,
    ]
    makers = [objects.sized_pod] if is_for_pods else others
    existing = [chance.choice(makers)(chance, f"old{n}") for n in range(chance.randrange(3))]
    writes = [chance.choice(makers)(chance, f"o{n}") for n in range(WRITES_EACH)]
    updates = [
        objects.service(chance, old["metadata"]["name"]) for old in existing if old["kind"] == "Service"
    ]
    return World({}, existing, [quota(name) for name in some(chance, ["a", "b"], 1)], updates + writes)


CONDITIONS = [
    "object.metadata.labels['team'] == 'a'",
    "has(object.metadata.labels) && 'tier' in object.metadata.labels",
    "object.metadata.?labels.team.orValue('none') != 'b'",
    "object.metadata.name.endsWith('1') || object.metadata.name.matches('^o[2-5]$')",
    "object.kind != 'Deployment' || object.spec.replicas >= 2",
    "object.spec.replicas <= int(params.data.most)",
    "params != null && object.metadata.labels.team in params.data.teams.split(',')",
    "!has(object.data) || object.data.all(key, size(object.data[key]) < 3)",
    "variables.containers.all(c, c.image.startsWith('example.com/'))",
    "variables.containers.exists(c, c.imagePullPolicy == 'Always')",
    "variables.containers.all(c, !has(c.resources.limits) || !has(c.resources.limits.cpu)"
    " || quantity(c.resources.limits.cpu).isLessThan(quantity('1')))",
    "variables.team != 'a' || variables.isNew",
    "variables.isNew || oldObject.metadata.?labels.team == object.metadata.?labels.team",
    "oldObject == null || oldObject.spec.replicas <= object.spec.replicas",
    "namespaceObject.metadata.labels.stage == 'prod' ? has(object.metadata.labels) : true",
    "request.operation != 'DELETE' || has(oldObject.metadata.labels)",
    "request.resource.resource == 'configmaps' && request.namespace == namespaceObject.metadata.name",
    "object.spec.type != 'NodePort' && object.spec.ports.all(p, p.protocol == 'TCP')",
    "true",
]
VARIABLES = {
    "team": "object.metadata.labels.team",
    "isNew": "oldObject == null",
    "pod": "object.spec.template.spec",
    "containers": "variables.pod.containers + variables.pod.?initContainers.orValue([])",
}
MESSAGES = ["'team ' + variables.team", "'%s is refused'.format([request.name])", "''"]


def policies(chance, namespace):
    def rule():
        return {
            "apiGroups": chance.choice([["*"], ["", "apps"], ["", "apps"], ["apps"]]),
            "apiVersions": chance.choice([["*"], ["v1"]]),
            "operations": chance.choice([["*"], ["CREATE", "UPDATE"], ["CREATE"], ["UPDATE", "DELETE"]]),
            "resources": chance.choice([["*"], ["deployments"], ["configmaps", "services", "deployments"]]),
        }

    def match():
        options = {
            "objectSelector": chance.choice(objects.SELECTORS),
            "excludeResourceRules": [rule() | {"resourceNames": ["o1", "old0"]}],
        }
        return {key: value for key, value in options.items() if chance.random() < 0.25}

    def check():
        expression = chance.choice([" || ", " && "]).join(
            f"({one})" for one in some(chance, CONDITIONS, 1, 2)
        )
        words = [{}, {"message": "no"}, {"message": "no", "messageExpression": chance.choice(MESSAGES)}]
        return {"expression": expression, **chance.choice(words)}

    validations = [check() for _ in range(chance.randint(1, 2))]
    policy = {
        "failurePolicy": chance.choice(["Fail", "Ignore"]),
        "matchConstraints": {"resourceRules": [rule()], **match()},
        "variables": [{"name": name, "expression": text} for name, text in VARIABLES.items()],
        "validations": validations,
    }
    if chance.random() < 0.3:
        policy["matchConditions"] = [{"name": "first", "expression": chance.choice(CONDITIONS[:5])}]
    own = {"kubernetes.io/metadata.name": namespace} | chance.choice([{}, {}, {}, {"stage": "prod"}])
    binding = {
        "policyName": namespace,
        "validationActions": chance.choice([["Deny"], ["Deny"], ["Deny", "Audit"], ["Warn"], ["Audit"]]),
        # The rule keeps cluster-scoped objects out, which no namespace selector does.
        "matchResources": {
            "namespaceSelector": {"matchLabels": own},
            "resourceRules": [{**{key: ["*"] for key in rule()}, "scope": "Namespaced"}],
            **match(),
        },
    }
    parameters = []
    if "params" in str(validations) or chance.random() < 0.2:
        policy["paramKind"] = {"apiVersion": "v1", "kind": "ConfigMap"}
        references = [
            {"name": "p0"},
            {"name": "p1", "namespace": namespace},
            {"selector": {"matchLabels": {"p": "y"}}},
        ]
        if chance.random() < 0.9:
            action = chance.choice(["Allow", "Deny"])
            binding["paramRef"] = {**chance.choice(references), "parameterNotFoundAction": action}
        for number in range(chance.randrange(3)):
            data = {"most": chance.choice("123x"), "teams": chance.choice(["a", "a,b"])}
            parameters.append(thing("v1", "ConfigMap", f"p{number}", {"p": "y"}, data=data))
    makers = [objects.workload, objects.workload, objects.settings, objects.service]
    existing = [(make, make(chance, f"old{n}")) for n, make in enumerate(chance.choices(makers, k=4))]
    writes = [make(chance, old["metadata"]["name"]) for make, old in existing[:3]] + [
        existing[3][1] | {"delete": 1}
    ]
    writes += [chance.choice(makers)(chance, f"o{n}") for n in range(WRITES_EACH - 4)]
    settings = [
        thing(ADMISSION, "ValidatingAdmissionPolicy", namespace, spec=policy),
        thing(ADMISSION, "ValidatingAdmissionPolicyBinding", namespace, spec=binding),
    ]
    labels = chance.choice([{}, {"stage": "prod"}, {"stage": "prod"}, {"stage": "test"}])
    return World(labels, [*parameters, *(old for _, old in existing)], settings, writes)


def rights(chance, namespace):
    def rule():
        group, resources = chance.choice(
            [
                ("", ["configmaps", "services", "pods/log", "*/log", "*"]),
                ("apps", ["deployments", "deployments/scale", "*"]),
                ("*", ["configmaps", "*"]),
            ]
        )
        verbs = chance.choice([["*"], ["create", "patch"], ["patch", "delete"], ["get"], ["get", "create"]])
        named = {"resourceNames": ["o1", "old0"]} if chance.random() < 0.15 else {}
        return {"apiGroups": [group], "resources": some(chance, resources, 1, 2), "verbs": verbs, **named}

    def role(_chance, name):
        return thing(RBAC, "Role", name, rules=[rule()])

    def binding(_chance, name, to=None, subject=None):
        kind, target = to or chance.choice(
            [("Role", "own"), ("Role", "other"), ("Role", "gone"), ("ClusterRole", "view")]
        )
        reference = {"apiGroup": RBAC.partition("/")[0], "kind": kind, "name": target}
        return thing(
            RBAC, "RoleBinding", name, roleRef=reference, subjects=[subject or {"kind": "User", "name": "x"}]
        )

    verbs = ["create", "patch", *(verb for verb in ("bind", "escalate") if chance.random() < 0.2)]
    over_roles = {"apiGroups": [RBAC.partition("/")[0]], "resources": ["*"], "verbs": verbs}
    user = f"system:serviceaccount:{namespace}:deployer"
    subjects = [
        ("ServiceAccount", "deployer"),
        ("User", user),
        ("Group", f"system:serviceaccounts:{namespace}"),
    ]
    subject = dict(zip(("kind", "name"), chance.choice(subjects), strict=True))
    settings = [
        thing(RBAC, "Role", "own", rules=[over_roles, *(rule() for _ in range(4))]),
        role(chance, "other"),
        binding(chance, "own", ("Role", "own"), subject),
    ]
    if chance.random() < 0.3:
        settings.append(binding(chance, "stock", ("ClusterRole", chance.choice(["edit", "admin"])), subject))
    existing = [objects.settings(chance, "old0"), objects.workload(chance, "old1")]
    makers = [objects.settings, objects.service, objects.workload, role, role, binding, binding]
    writes = [objects.settings(chance, "old0"), existing[1] | {"delete": 1}]
    writes += [chance.choice(makers)(chance, f"o{n}") for n in range(WRITES_EACH - 2)]
    return World({}, existing, settings, writes, user)


FAMILIES = {family.__name__: family for family in (pod_security, limit_ranges, quotas, policies, rights)}
