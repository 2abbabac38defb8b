"""Manifests drawn from a few names and values, so that one object's versions overlap and collide."""

from hypothesis import strategies as st

values = st.sampled_from(["a", "b", "<c&>"])
numbers = st.sampled_from([53, 80, 8080])


def some_of(required=None, **optional):
    return st.fixed_dictionaries(required or {}, optional=optional)


def mapping(of=values):
    return st.dictionaries(st.sampled_from("xyz"), of, max_size=3)


def keyed(items, *keys):
    """Now and then with a repeated key."""
    unique = st.lists(items, max_size=4, unique_by=lambda item: tuple(item.get(key) for key in keys))
    return st.integers(0, 5).flatmap(lambda roll: st.lists(items, max_size=4) if roll == 5 else unique)


def or_null(strategy):
    return st.integers(0, 7).flatmap(lambda roll: st.none() if roll == 7 else strategy)


def named(names, *bodies):
    return st.builds(lambda name, body: {"name": name, **body}, st.sampled_from(names), st.one_of(*bodies))


_metadata = some_of(
    labels=or_null(mapping(or_null(st.sampled_from("ab")))),
    annotations=mapping(),
    finalizers=st.lists(st.sampled_from(["example.com/a", "example.com/b", "example.com/c"]), unique=True),
)
_port = some_of(
    {"containerPort": numbers}, protocol=st.sampled_from(["TCP", "UDP"]), hostIP=st.just("127.0.0.1")
)
_variable = named(
    "ABCDE",
    some_of(value=or_null(values)),
    some_of(value=values),
    st.just({"valueFrom": {"fieldRef": {"fieldPath": "metadata.name"}}}),
)
_probe = st.sampled_from(
    [{"tcpSocket": {"port": 80}}, {"httpGet": {"port": 80}}, {"httpGet": {"port": "web"}}]
)
_container = named(
    ["main", "side", "proxy"],
    some_of(
        {"image": st.sampled_from(["app:1", "app:2"])},
        args=or_null(st.lists(values, max_size=2)),
        env=or_null(keyed(_variable, "name")),
        ports=keyed(_port, "containerPort"),
        readinessProbe=or_null(_probe),
        resources=some_of(requests=some_of(cpu=st.sampled_from([0.5, "500m", 1]))),
    ),
)
_volume = named(["data", "cache"], st.sampled_from([{"emptyDir": {}}, {"configMap": {"name": "settings"}}]))
_pod = some_of(
    {"containers": st.lists(_container, min_size=1, max_size=3, unique_by=lambda item: item["name"])},
    volumes=keyed(_volume, "name"),
    nodeSelector=mapping(st.sampled_from("ab")),
    imagePullSecrets=keyed(named("pq", st.just({})), "name"),
)
_strategies = [
    {},
    {"type": "Recreate"},
    {"type": "Recreate", "rollingUpdate": None},
    {"type": "RollingUpdate"},
    {"rollingUpdate": {"maxSurge": 2}},
]
_deployment = some_of(
    {
        "selector": st.just({"matchLabels": {"app": "web"}}),
        "template": some_of({"metadata": st.just({"labels": {"app": "web"}}), "spec": _pod}),
    },
    replicas=or_null(st.integers(1, 3)),
    strategy=st.sampled_from(_strategies),
)
_service_port = named(
    "pqrs", some_of({"port": numbers}, protocol=st.sampled_from(["TCP", "UDP"]), targetPort=numbers)
)
_selector = st.dictionaries(st.sampled_from("xy"), st.sampled_from("ab"), min_size=1)
_service = some_of(
    {"clusterIP": st.just("None"), "ports": keyed(_service_port, "name"), "selector": _selector}
)
_budget = some_of({"selector": some_of(matchLabels=mapping(st.sampled_from("ab")))}, minAvailable=numbers)
_widget = some_of(
    size=or_null(numbers),
    parts=or_null(keyed(named("pqr", some_of(zone=values, tags=mapping())), "name", "zone")),
    flags=st.lists(values, unique=True),
    steps=st.lists(values, max_size=2),
    whole=mapping(),
    limits=or_null(some_of(low=numbers, high=numbers)),
    free=mapping(or_null(values | mapping() | st.lists(values, max_size=1))),
)
_CONTENTS = {
    ("apps/v1", "Deployment"): some_of({"spec": _deployment}),
    ("v1", "Service"): some_of({"spec": _service}),
    ("v1", "Secret"): some_of(data=mapping(st.sampled_from(["YQ==", "Yg=="])), stringData=mapping()),
    ("policy/v1", "PodDisruptionBudget"): some_of({"spec": _budget}),
    ("example.com/v1", "Widget"): some_of(spec=_widget, status=some_of(phase=values)),
}
KINDS = list(_CONTENTS)

_TEXT, _NUMBER = {"type": "string"}, {"type": "integer"}
_TEXTS = {"type": "object", "additionalProperties": _TEXT}
_PART = {"name": _TEXT, "zone": {**_TEXT, "default": "a"}, "tags": _TEXTS}
_WIDGET = {
    "size": {**_NUMBER, "default": 1},
    "parts": {
        "type": "array",
        "x-kubernetes-list-type": "map",
        "x-kubernetes-list-map-keys": ["name", "zone"],
        "items": {"type": "object", "required": ["name"], "properties": _PART},
    },
    "flags": {"type": "array", "x-kubernetes-list-type": "set", "items": _TEXT},
    "steps": {"type": "array", "items": _TEXT},
    "whole": {**_TEXTS, "x-kubernetes-map-type": "atomic"},
    "limits": {"type": "object", "properties": {"low": _NUMBER, "high": _NUMBER}},
    "free": {"type": "object", "x-kubernetes-preserve-unknown-fields": True},
}
_SCHEMA = {
    "type": "object",
    "properties": {"spec": {"type": "object", "properties": _WIDGET}, "status": _TEXTS},
}
WIDGET_CRD = {
    "apiVersion": "apiextensions.k8s.io/v1",
    "kind": "CustomResourceDefinition",
    "metadata": {"name": "widgets.example.com"},
    "spec": {
        "group": "example.com",
        "scope": "Namespaced",
        "names": {"kind": "Widget", "plural": "widgets"},
        "versions": [
            {
                "name": name,
                "served": True,
                "storage": name == "v1",
                "subresources": {"status": {}},
                "schema": {"openAPIV3Schema": _SCHEMA},
            }
            for name in ("v1", "v2")
        ],
    },
}


@st.composite
def manifests(draw, api_version, kind):
    """Without a name."""
    version = draw(st.sampled_from(["example.com/v1", "example.com/v2"])) if kind == "Widget" else api_version
    return {
        "apiVersion": version,
        "kind": kind,
        "metadata": draw(_metadata),
        **draw(_CONTENTS[api_version, kind]),
    }
