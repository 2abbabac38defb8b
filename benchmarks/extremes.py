"""Inputs that are extreme in one way. A function writes the files, and gives the arguments that read them."""

import gzip
import json
import random
import struct
import zlib

from kube_rehearse.manifests.syntax.writing import yaml_document
from tests.support.manifests import config_map, deployment, service, webhook_configuration
from tests.support.records import helm_record

OFFLINE = ("-f", "new.yaml", "--offline")
DUMP = ("-f", "new.yaml", "--snapshot", "dump.json", "--assume-complete")
HELM = ("--applier", "helm3", "--release", "shop")
HEAD = "apiVersion: v1\nkind: ConfigMap\nmetadata: {name: a}\n"


def text(folder, content):
    (folder / "new.yaml").write_text(content)
    return OFFLINE


def objects(folder, new, *, old=None, live=None):
    text(folder, "".join(map(yaml_document, new)))
    if old is not None:
        (folder / "old.yaml").write_text("".join(map(yaml_document, old)))
        return "-f", "new.yaml", "--base", "old.yaml"
    (folder / "dump.json").write_text(json.dumps({"apiVersion": "v1", "kind": "List", "items": live or []}))
    return DUMP


def aliases(folder):
    levels = "".join(f"k{n + 1}: &k{n + 1} [{', '.join([f'*k{n}'] * 9)}]\n" for n in range(12))
    return text(folder, f"{HEAD}k0: &k0 x\n{levels}")


def packed_dump(folder, block):
    """Its trailer says that it holds one byte."""
    stream = zlib.compressobj(1, wbits=31)
    data = b"".join(stream.compress(block) for _ in range((600 << 20) // len(block))) + stream.flush()
    arguments = objects(folder, [config_map()])
    (folder / "dump.json").write_bytes(data[:-4] + struct.pack("<I", 1))
    return arguments


def plain_dump(folder):
    arguments = objects(folder, [config_map()])
    with (folder / "dump.json").open("wb") as file:
        file.truncate(600 << 20)
    return arguments


def record(folder):
    live = [helm_record(payload=gzip.compress(b" " * (500 << 20)))]
    return *objects(folder, [config_map()], live=live), *HELM


def custom(folder, schema, values):
    root = {"type": "object", "properties": {"spec": schema}}
    version = {"name": "v1", "served": True, "storage": True, "schema": {"openAPIV3Schema": root}}
    names = {"kind": "Thing", "plural": "things"}
    crd = {
        "apiVersion": "apiextensions.k8s.io/v1",
        "kind": "CustomResourceDefinition",
        "metadata": {"name": "things.example.com"},
        "spec": {"group": "example.com", "scope": "Namespaced", "names": names, "versions": [version]},
    }
    things = [
        {"apiVersion": "example.com/v1", "kind": "Thing", "metadata": {"name": f"t{n}"}, "spec": value}
        for n, value in enumerate(values)
    ]
    return objects(folder, things, live=[crd])


def patterns(folder, count, length, copies=1):
    noise = "".join(random.Random(0).choices("ab", k=length))
    schema = {"type": "string", "allOf": [{"pattern": f"a[ab]{{{999 - n}}}c|$"} for n in range(count)]}
    return custom(folder, schema, [noise] * copies)


def rules(folder, rule, count, items):
    schema = {"type": "array", "items": {"type": "integer"}}
    schema["x-kubernetes-validations"] = [{"rule": f"{rule} || {n} < 0"} for n in range(count)]
    return custom(folder, schema, [list(range(items))])


LIMIT = "input-limit"
PAST_A_LIMIT = {
    "a file's size": (lambda folder: text(folder, f"{HEAD}a: {'x' * (200 << 20)}\n"), LIMIT),
    "nesting, in YAML": (lambda folder: text(folder, f"{HEAD}a: {'[' * 10**6}"), LIMIT),
    "nesting, in JSON": (lambda folder: text(folder, '{"a":' * 10**6), LIMIT),
    "aliases": (aliases, LIMIT),
    "a dump's size": (plain_dump, "limit of 512 MiB"),
    "a gzipped dump's size": (lambda folder: packed_dump(folder, b" " * 2**20), "limit of 512 MiB"),
    "a Helm record's size": (record, "more than 64 MiB"),
    "one pattern": (lambda folder: patterns(folder, 1, 400_000), LIMIT),
    "many patterns, on 20 objects": (lambda folder: patterns(folder, 100, 40_000, 20), LIMIT),
    "one CEL rule": (
        lambda folder: rules(folder, "self.all(a, self.all(b, self.all(c, true)))", 1, 999),
        LIMIT,
    ),
    "many CEL rules": (lambda folder: rules(folder, "self.all(a, self.all(b, a + b >= 0))", 3000, 90), LIMIT),
}


def named(prefix, size):
    return [f"{prefix}{number}" for number in range(size)]


def with_env(size, value="a", order=1):
    return deployment(
        container={"env": [{"name": name, "value": value} for name in named("V", size)[::order]]}
    )


def with_pod(**spec):
    body = deployment()
    body["spec"]["template"]["spec"] |= spec
    return body


def stored(body, manager, fields):
    entry = {"manager": manager, "operation": "Update", "apiVersion": body["apiVersion"], "fieldsV1": fields}
    return {**body, "metadata": {**body["metadata"], "namespace": "default", "managedFields": [entry]}}


def ignored_env(folder, size):
    items = {f'k:{{"name":"{name}"}}': {"f:value": {}} for name in named("V", size)}
    fields = {"f:spec": {"f:template": {"f:spec": {"f:containers": {'k:{"name":"main"}': {"f:env": items}}}}}}
    spec = {
        "destination": {"namespace": "default"},
        "syncPolicy": {"syncOptions": ["RespectIgnoreDifferences=true"]},
        "ignoreDifferences": [{"group": "apps", "kind": "Deployment", "managedFieldsManagers": ["other"]}],
    }
    application = {"apiVersion": "argoproj.io/v1alpha1", "kind": "Application", "metadata": {"name": "a"}}
    (folder / "app.yaml").write_text(yaml_document({**application, "spec": spec}))
    live = [stored(with_env(size, "b", -1), "other", fields)]
    return *objects(folder, [with_env(size)], live=live), "--applier", "argocd", "--application", "app.yaml"


def kept_by_controllers(folder, size):
    fields = {"f:spec": {"f:minReadySeconds": {}}}
    new = [deployment(name) for name in named("w", size // 2)]
    live = [
        stored({**body, "spec": {**body["spec"], "minReadySeconds": 5}}, "an-operator", fields)
        for body in new
    ]
    return objects(
        folder, [{**body, "spec": {**body["spec"], "minReadySeconds": 9}} for body in new], live=live
    )


def mounts(size):
    mounted = [{"name": name, "mountPath": f"/{name}"} for name in named("v", size)]
    return with_pod(
        volumes=[{"name": name, "configMap": {"name": name}} for name in named("v", size)],
        containers=[{"name": "main", "image": f"a:{size}", "volumeMounts": mounted}],
    )


def misspelt(size, **spec):
    """Workloads that each name what is not there, among as many objects with a name like it."""
    workloads, others = [], []
    for name in named("orders-", size // 4):
        body = deployment(name)
        body["spec"]["template"]["spec"] |= json.loads(json.dumps(spec).replace("NAME", f"{name}x"))
        workloads.append(body)
        account = {"apiVersion": "v1", "kind": "ServiceAccount", "metadata": {"name": name}}
        others += [config_map(name), account, service(name, [{"port": 80}], selector={"app": f"{name}x"})]
    return others + workloads


def claims(size):
    return with_pod(
        volumes=[{"name": name, "persistentVolumeClaim": {"claimName": name}} for name in named("v", size)]
    )


def under_a_quota(size):
    quota = {"apiVersion": "v1", "kind": "ResourceQuota", "metadata": {"name": "q"}}
    return [{**quota, "spec": {"hard": {"pods": str(size // 4)}}}, *map(deployment, named("w", size // 2))]


def on_nodes(folder, size):
    room = {"cpu": "4", "memory": "8Gi", "pods": "110"}
    status = {"allocatable": room, "conditions": [{"type": "Ready", "status": "True"}]}
    nodes = [
        {"apiVersion": "v1", "kind": "Node", "metadata": {"name": name}, "status": status}
        for name in named("n", 100)
    ]
    too_much = {"resources": {"requests": {"cpu": "8"}}}
    return objects(folder, [deployment(w, container=too_much) for w in named("w", size // 4)], live=nodes)


def annotated(size, key, **others):
    return [config_map(f"c{n}", annotations={key: str(n), **others}) for n in range(size)]


def node_ports(first, size):
    ports = [{"name": f"p{port}", "port": port, "nodePort": first + port} for port in range(1, size)]
    return [service("a", ports, type="NodePort")]


def operators(size, selecting):
    """Each brings a backend, a webhook and a ConfigMap. `selecting` says what the webhook intercepts."""
    for name in named("o", size // 4):
        yield service(name, [{"port": 443}], selector={"app": name})
        yield deployment(name)
        yield webhook_configuration(name, **selecting(name))
        yield config_map(name, labels={"app": name})


def policies(size):
    for name in named("p", size // 3):
        head = {"apiVersion": "admissionregistration.k8s.io/v1", "metadata": {"name": name}}
        rules = webhook_configuration(name, resources=[name])["webhooks"][0]["rules"]
        spec = {"matchConstraints": {"resourceRules": rules}, "validations": [{"expression": "true"}]}
        yield {**head, "kind": "ValidatingAdmissionPolicy", "spec": spec}
        spec = {"policyName": name, "validationActions": ["Deny"]}
        yield {**head, "kind": "ValidatingAdmissionPolicyBinding", "spec": spec}
        yield config_map(name)


def keys(size, value):
    return [config_map(data=dict.fromkeys(named("a", size), value))]


# Each takes a folder and a number.
LARGE = {
    "2 KiB blocks of one ConfigMap": lambda f, n: objects(f, [config_map(data={"a": "x" * 2048 * n})]),
    "keys of one ConfigMap": lambda f, n: objects(f, keys(n, "b"), old=keys(n, "c")),
    "env entries, reordered": lambda f, n: objects(f, [with_env(n)], old=[with_env(n, "b", -1)]),
    "env entries, server-side": lambda f, n: (
        *objects(f, [with_env(n)], old=[with_env(n, "b", -1)]),
        "--server-side",
    ),
    "env entries that Argo CD ignores": ignored_env,
    "env entries at fault": lambda f, n: objects(f, [with_env(n, 1)], old=[with_env(n, "b", -1)]),
    "volumes": lambda f, n: objects(f, [mounts(n)], old=[mounts(n - 1)]),
    "claims of one pod": lambda f, n: objects(f, [claims(n)]),
    "containers": lambda f, n: objects(
        f,
        [with_pod(containers=[{"name": name, "image": "a:1"} for name in named("c", n)])],
        old=[deployment()],
    ),
    "ports of one Service": lambda f, n: objects(f, node_ports(30000, n), old=node_ports(20000, n)),
    "unknown fields": lambda f, n: objects(f, [with_pod(**dict.fromkeys(named("hostname", n), 1))]),
    "copies of one object": lambda f, n: objects(f, [deployment()] * n),
    "differing copies of one object": lambda f, n: objects(
        f, [deployment(labels={"build-id": b}) for b in named("", n)]
    ),
    "copies of one object, under Helm": lambda f, n: (*objects(f, [deployment()] * n), *HELM),
    "workloads with one selector": lambda f, n: objects(
        f, [deployment(w, selector={"a": "b"}) for w in named("w", n)]
    ),
    "workloads that a controller keeps": kept_by_controllers,
    "workloads that lack a ConfigMap": lambda f, n: objects(
        f, misspelt(n, volumes=[{"name": "v", "configMap": {"name": "NAME"}}])
    ),
    "workloads that lack an account": lambda f, n: objects(f, misspelt(n, serviceAccountName="NAME")),
    "workloads under one quota": lambda f, n: objects(f, under_a_quota(n)),
    "workloads that fit none of 100 Nodes": on_nodes,
    "Services with a node port": lambda f, n: objects(
        f, [service(f"s{p}", [{"port": 80, "nodePort": 30000 + p}], type="NodePort") for p in range(n)]
    ),
    "Services with an address": lambda f, n: objects(
        f, [service(f"s{p}", [{"port": 80}], clusterIP=f"10.0.{p // 250}.{p % 250 + 1}") for p in range(n)]
    ),
    "webhooks, each for a resource": lambda f, n: objects(f, operators(n, lambda o: {"resources": [o]})),
    "webhooks, each for a label": lambda f, n: objects(
        f, operators(n, lambda o: {"objectSelector": {"matchLabels": {"app": o}}})
    ),
    "webhooks for everything": lambda f, n: objects(f, operators(n // 10, lambda o: {})),
    "admission policies": lambda f, n: objects(f, policies(n)),
    "Helm hooks": lambda f, n: (
        *objects(f, annotated(n, "helm.sh/hook-weight", **{"helm.sh/hook": "pre-install"})),
        *HELM,
    ),
    "Argo CD waves": lambda f, n: (
        *objects(f, annotated(n, "argocd.argoproj.io/sync-wave")),
        "--applier=argocd",
    ),
    "custom resources": lambda f, n: custom(f, {"type": "string", "pattern": "^v"}, named("v", n)),
}
