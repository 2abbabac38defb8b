"""Writes go_fields.json from real servers: python -m tests.server.builtin.derive_go_fields

An object put straight into a test plane's etcd comes back through the server's Go types, and is never
validated. So one object with every scalar at zero, and one with none, show what each field does.
"""

import base64
import json
from collections import defaultdict
from urllib.request import ProxyHandler, build_opener

from kube_rehearse.model.values import dig_map
from kube_rehearse.server.builtin.scalars import scalar_for
from kube_rehearse_schemas.go_fields import ALWAYS, DROPPED, KEPT, TABLE
from kube_rehearse_schemas.kinds import BUILTIN_KINDS
from kube_rehearse_schemas.openapi import schema_of
from tests.support.control_plane import control_plane

SERVERS = ("1.25", "1.29", "1.30", "1.31", "1.32", "1.33", "1.34")
FLAGS = (
    "--runtime-config=api/all=true",
    "--feature-gates=AllAlpha=true,AllBeta=true",
    "--watch-cache=false",
    "--enable-priority-and-fairness=false",
)
ETCD_FOLDERS = {
    "apiservices": "apiregistration.k8s.io/apiservices",
    "customresourcedefinitions": "apiextensions.k8s.io/customresourcedefinitions",
    "endpoints": "services/endpoints",
    "ingresses": "ingress",
    "nodes": "minions",
    "podsecuritypolicies": "podsecuritypolicy",
    "replicationcontrollers": "controllers",
    "services": "services/specs",
}
NAME = "v1.probe"  # The server crashes on an APIService with no dot in its name.


def filled(schema, *, zeros, above=()):
    """Every struct and collection present, and every scalar zero or missing."""
    if scalar := scalar_for(schema):
        return scalar.zero if zeros else None
    if inner := schema.get("items") or schema.get("additionalProperties"):
        item = None if scalar_for(inner) else filled(inner, zeros=zeros, above=above)
        return None if item is None else [item] if "items" in schema else {"key": item}
    if "properties" not in schema or schema["x-type"] in above:
        return None
    above = (*above, schema["x-type"])
    fields = {key: filled(child, zeros=zeros, above=above) for key, child in schema["properties"].items()}
    return {key: value for key, value in fields.items() if value is not None and key != "managedFields"}


def read_back(plane, api_version, kind, body):
    builtin = BUILTIN_KINDS[api_version, kind]
    identity = {"name": NAME, "namespace": "default"} if builtin.namespaced else {"name": NAME}
    body = {**body, "apiVersion": api_version, "kind": kind, "metadata": body.get("metadata", {}) | identity}
    folder = ETCD_FOLDERS.get(builtin.plural, builtin.plural)
    key = "/".join(("/registry", folder, *reversed(identity.values())))
    root = f"/apis/{api_version}" if "/" in api_version else "/api/v1"
    scope = "/namespaces/default" if builtin.namespaced else ""
    ask_etcd(plane, "put", key=key, value=json.dumps(body))
    code, reply = plane.request("GET", f"{root}{scope}/{builtin.plural}/{NAME}")
    ask_etcd(plane, "deleterange", key=key)
    return reply if code == 200 else None


def ask_etcd(plane, verb, **fields):
    encoded = {key: base64.b64encode(text.encode()).decode() for key, text in fields.items()}
    build_opener(ProxyHandler({})).open(f"{plane.store}/v3/kv/{verb}", json.dumps(encoded).encode()).close()


def structs_in(schema, zeroed, bare):
    """Each struct that came back in both replies."""
    if isinstance(zeroed, list) and isinstance(bare, list) and zeroed and bare:
        yield from structs_in(schema.get("items", {}), zeroed[0], bare[0])
    elif isinstance(zeroed, dict) and isinstance(bare, dict):
        if "properties" in schema:
            yield schema, zeroed, bare
        for key, child in schema.get("properties", {"key": schema.get("additionalProperties", {})}).items():
            yield from structs_in(child, zeroed.get(key), bare.get(key))


def habit(schema, published, zeroed, bare):
    """The server's own OpenAPI v3 gives a zero default to the plain fields that are always written."""
    scalar = scalar_for(schema)
    if scalar is None:
        return ALWAYS if "properties" in schema and published.get("default") == {} else None
    if scalar.zero is None:
        return None
    if bare == scalar.zero and ("default" in published or "x-type" in schema):
        return ALWAYS
    if scalar.zero == "":
        return KEPT if zeroed == "" else None
    return None if zeroed == scalar.zero else DROPPED


def ask(plane):
    version = tuple(map(int, plane.version.split(".")))
    habits, published = defaultdict(lambda: defaultdict(set)), {}
    for api_version, kind in BUILTIN_KINDS:
        if not (schema := schema_of(version, api_version, kind)):
            continue
        replies = [
            read_back(plane, api_version, kind, filled(schema, zeros=zeros)) for zeros in (True, False)
        ]
        if all(replies) and schema["x-type"] not in published:
            group = f"apis/{api_version}" if "/" in api_version else "api/v1"
            published |= dig_map(plane.request("GET", f"/openapi/v3/{group}")[1], "components", "schemas")
        for struct, zeroed, bare in structs_in(schema, *replies):
            if (name := struct["x-type"]) not in published:
                continue
            for key, child in struct["properties"].items():
                own = published[name]["properties"].get(key, {})
                habits[name][key].add(habit(child, own, zeroed.get(key), bare.get(key)))
    # A habit that shows in only some places comes from the holder's defaults, not from the type.
    return {
        name: {key: found.pop() if len(found) == 1 else None for key, found in fields.items()}
        for name, fields in habits.items()
    }


def main():
    table = defaultdict(dict)
    for version in SERVERS:
        with control_plane(version, call_webhooks=False, flags=FLAGS) as plane:
            for name, fields in ask(plane).items():
                table[name] |= fields
    lines = (
        f"{json.dumps(name)}: {json.dumps({key: found for key, found in sorted(fields.items()) if found})}"
        for name, fields in sorted(table.items())
    )
    TABLE.write_text("{\n" + ",\n".join(lines) + "\n}\n")


if __name__ == "__main__":
    main()
