"""Generates valid objects that differ in what admission looks at."""

from kube_rehearse.model.values import with_value

# In ascending order.
AMOUNTS = {
    "cpu": ["0", "100m", "250m", "500m", "1", "1100m", "2"],
    "memory": ["0", "64Mi", "100M", "256Mi", "1G", "1Gi", "2Gi"],
    "storage": ["100Mi", "1G", "1Gi", "1500M", "2Gi", "5G", "10Gi"],
}
SELECTORS = [
    {"matchLabels": {"team": "a"}},
    {"matchExpressions": [{"key": "team", "operator": "NotIn", "values": ["b"]}]},
    {"matchExpressions": [{"key": "tier", "operator": "DoesNotExist"}]},
]
# What a security context may hold, wherever it stands, and then only in a container and only in a pod.
IN_EITHER = [
    *({"runAsNonRoot": value} for value in (True, False)),
    *({"runAsUser": value} for value in (0, 1000)),
    *({"seccompProfile": {"type": value}} for value in ("RuntimeDefault", "Unconfined")),
    {"seccompProfile": {"type": "Localhost", "localhostProfile": "own"}},
    *({"appArmorProfile": {"type": value}} for value in ("RuntimeDefault", "Unconfined")),
    *({"seLinuxOptions": {"type": value}} for value in ("container_t", "container_engine_t", "spc_t")),
    *({"seLinuxOptions": {key: "own"}} for key in ("user", "role", "level")),
]
IN_A_CONTAINER = [
    {"privileged": True, "allowPrivilegeEscalation": None},
    *({"allowPrivilegeEscalation": value} for value in (True, None)),
    *(
        {"capabilities": {"drop": ["ALL"], "add": [name]}}
        for name in ("NET_BIND_SERVICE", "CHOWN", "NET_RAW")
    ),
    *({"capabilities": value} for value in ({"drop": ["all"]}, None)),
    {"procMount": "Default"},
]
SYSCTLS = """kernel.shm_rmid_forced kernel.msgmax net.ipv4.ip_local_reserved_ports net.ipv4.tcp_fin_timeout
    net.ipv4.tcp_rmem"""
IN_A_POD = [
    *({"sysctls": [{"name": name, "value": "1"}]} for name in SYSCTLS.split()),
    {"runAsNonRoot": None},
    {"seccompProfile": None},
]
VOLUMES = [{"emptyDir": {}}, {"hostPath": {"path": "/a"}}, {"nfs": {"server": "a", "path": "/"}}, {}]
ANNOTATIONS = [
    "container.apparmor.security.beta.kubernetes.io/c0",
    "seccomp.security.alpha.kubernetes.io/pod",
]


def some(chance, items, least=0, most=None):
    """In their own order."""
    chosen = chance.sample(range(len(items)), chance.randint(least, most or len(items)))
    return [items[index] for index in sorted(chosen)]


def thing(api_version, kind, name, labels=None, **fields):
    metadata = {"name": name, **({"labels": labels} if labels else {})}
    return {"apiVersion": api_version, "kind": kind, "metadata": metadata, **fields}


def any_labels(chance):
    return {key: chance.choice("ab") for key in ("team", "tier") if chance.random() < 0.7}


def pod_spec(chance, container):
    spec = {"containers": [container(f"c{n}") for n in range(chance.randint(1, 2))]}
    starters = [container(f"i{n}") | chance.choice([{}, {"restartPolicy": "Always"}]) for n in range(2)]
    return spec | ({"initContainers": starters[: chance.randint(1, 2)]} if chance.random() < 0.35 else {})


def sized_container(chance, name):
    resources = {"requests": {}, "limits": {}}
    is_thorough = chance.random() < 0.6
    for resource in ("cpu", "memory"):
        low = chance.randrange(5)
        for side, index in (("requests", low), ("limits", low + chance.randrange(3))):
            if is_thorough or chance.random() < 0.4:
                resources[side][resource] = AMOUNTS[resource][index]
    if chance.random() < 0.15:
        resources["limits"] |= chance.choice([{"example.com/gpu": "1"}, {"ephemeral-storage": "600Mi"}])
    image = chance.choice(["example.com/web:1", "example.com/web", "example.org/web:1"])
    return {"name": name, "image": image, "resources": {side: own for side, own in resources.items() if own}}


def sized_pod(chance, name):
    spec = pod_spec(chance, lambda name: sized_container(chance, name))
    term = {"topologyKey": "zone", **chance.choice([{}, {"namespaces": ["a"]}, {"namespaceSelector": {}}])}
    options = {
        "activeDeadlineSeconds": 60,
        "priorityClassName": chance.choice(["high", "low"]),
        "runtimeClassName": "sandbox",
        "affinity": {"podAntiAffinity": {"requiredDuringSchedulingIgnoredDuringExecution": [term]}},
    }
    spec |= {key: value for key, value in options.items() if chance.random() < 0.3}
    if chance.random() < 0.08:
        spec["resources"] = {"limits": {"cpu": "5", "memory": "5Gi"}}
    return thing("v1", "Pod", name, spec=spec)


def guarded_pod(chance, name):
    """One that meets the restricted level, but for a few changes."""

    def context(start, changes):
        changed = start | (chance.choice(changes) if chance.random() < 0.3 else {})
        return {key: value for key, value in changed.items() if value is not None}

    def container(name):
        start = {"allowPrivilegeEscalation": False, "capabilities": {"drop": ["ALL"]}}
        own = {
            "name": name,
            "image": "example.com/web:1",
            "securityContext": context(start, IN_EITHER + IN_A_CONTAINER),
        }
        action = {chance.choice(["httpGet", "tcpSocket"]): {"port": 80, "host": chance.choice(["", "a"])}}
        extras = [
            {"ports": [{"containerPort": 80, "hostPort": 80 + int(name[1])}]},
            {"readinessProbe": action},
        ]
        extras.append({"lifecycle": {"preStop": action}})
        return own | (chance.choice(extras) if name[0] == "c" and chance.random() < 0.15 else {})

    spec = pod_spec(chance, container)
    start = {"runAsNonRoot": True, "seccompProfile": {"type": "RuntimeDefault"}}
    spec["securityContext"] = context(start, IN_EITHER + IN_A_POD * 2)
    if chance.random() < 0.25:
        volume = {"volumes": [{"name": "v", **chance.choice(VOLUMES)}]}
        spec |= chance.choice(
            [volume, volume, {"hostPID": True}, {"hostNetwork": True}, {"hostUsers": False}]
        )
    elif chance.random() < 0.08:
        bare = [{"name": "c0", "image": "example.com/web:1"}]
        spec = {"os": {"name": "windows"}, "securityContext": {"runAsNonRoot": True}, "containers": bare}
    pod = thing("v1", "Pod", name, spec=spec)
    if chance.random() < 0.08:
        annotation = ("metadata", "annotations", chance.choice(ANNOTATIONS))
        return with_value(pod, annotation, chance.choice(["unconfined", "runtime/default"]))
    return pod


def workload(chance, name):
    template = {
        "metadata": {"labels": {"app": name}},
        "spec": pod_spec(chance, lambda n: sized_container(chance, n)),
    }
    spec = {"selector": {"matchLabels": {"app": name}}, "template": template, "paused": True}
    spec |= chance.choice([{}, {"replicas": 2}, {"replicas": 3}])
    return thing("apps/v1", "Deployment", name, any_labels(chance), spec=spec)


def service(chance, name):
    spec = {"type": chance.choice(["ClusterIP", "NodePort", "LoadBalancer"])}
    spec["ports"] = [{"name": f"p{n}", "port": 80 + n} for n in range(chance.randint(1, 2))]
    if spec["type"] == "LoadBalancer" and chance.random() < 0.4:
        spec["allocateLoadBalancerNodePorts"] = False
    return thing("v1", "Service", name, any_labels(chance), spec=spec)


def claim(chance, name):
    spec = {
        "accessModes": ["ReadWriteOnce"],
        "resources": {"requests": {"storage": chance.choice(AMOUNTS["storage"])}},
    }
    return thing(
        "v1", "PersistentVolumeClaim", name, spec=spec | chance.choice([{}, {"storageClassName": "slow"}])
    )


def settings(chance, name):
    return thing("v1", "ConfigMap", name, any_labels(chance), data={"a": chance.choice(["1", "long"])})


def secret(chance, name):
    return thing("v1", "Secret", name, any_labels(chance))
