"""Asks the real server."""

import json
import time
from http.client import RemoteDisconnected
from pathlib import Path
from typing import NamedTuple

from kube_rehearse.model.objects import LAST_APPLIED
from kube_rehearse.model.values import dig, dig_maps, with_value
from kube_rehearse.server.merge import strategic
from kube_rehearse.server.merge.errors import MergeError
from kube_rehearse_schemas.kinds import BUILTIN_KINDS
from kube_rehearse_schemas.openapi import schema_of
from tests.conformance.trials import CREATE, Trial, read_objects

PATCH, SERVER_SIDE, KUBECTL = METHODS = ("patch", "server-side", "kubectl")
MANAGERS = {SERVER_SIDE: "kubectl"}
CLIENT_SIDE_MANAGER = "kubectl-client-side-apply"
MERGE_PATCH = "application/merge-patch+json"
SURROUNDINGS = Path(__file__).with_name("surroundings.yaml")
# A dry run skips the checks of a Service's allocators, and on 1.25 it doubles an autoscaler's metrics.
WRITTEN_FOR_REAL = ("Service", "HorizontalPodAutoscaler")
STOCK = (
    "/api/v1/namespaces",
    "/api/v1/services",
    "/apis/networking.k8s.io/v1/servicecidrs",
    "/apis/scheduling.k8s.io/v1/priorityclasses",
)


class Answer(NamedTuple):
    """One write and what the server made of it. `stored` is None if it was refused."""

    method: str
    fields: list
    previous: dict
    """The manifest that `live` came from; for a create, the seed."""
    live: dict | None
    manifest: dict
    patch: dict | None
    stored: dict | None
    message: str


def path_of(body, *, named=True):
    api_version, metadata = body["apiVersion"], body["metadata"]
    root = f"/apis/{api_version}" if "/" in api_version else f"/api/{api_version}"
    scope = f"/namespaces/{metadata['namespace']}" if "namespace" in metadata else ""
    plural = BUILTIN_KINDS[api_version, body["kind"]].plural
    return f"{root}{scope}/{plural}" + (f"/{metadata['name']}" if named else "")


def with_last_applied(body):
    if not isinstance(body["metadata"].get("annotations") or {}, dict):
        return body
    return with_value(body, ("metadata", "annotations", LAST_APPLIED), json.dumps(body, sort_keys=True))


def _is_settled(crd):
    """A CRD whose names are taken, or whose conversion webhook has no usable CA, is never established."""
    conditions = {found["type"]: found for found in dig_maps(crd, "status", "conditions")}
    return (
        dig(conditions, "Established", "status") == "True"
        or dig(conditions, "Established", "reason") == "InvalidCABundle"
        or dig(conditions, "NamesAccepted", "status") == "False"
    )


class RealServer:
    """Stores one object at a time, and sends dry runs against it."""

    def __init__(self, plane):
        self._plane = plane
        self.version = tuple(int(part) for part in plane.version.split("."))
        self._stored_for = self._live = None
        self.surroundings = self._furnish()

    def enums(self):
        definitions = self._plane.request("GET", "/openapi/v2")[1]["definitions"]
        return {
            f"{name.rpartition('.')[2]}.{field}": listed
            for name, definition in definitions.items()
            for field, schema in definition.get("properties", {}).items()
            if (listed := schema.get("items", schema).get("enum"))
        }

    def serves(self, api_version, kind):
        code, listing = self._plane.request(
            "GET", f"/apis/{api_version}" if "/" in api_version else "/api/v1"
        )
        return code == 200 and any(resource["kind"] == kind for resource in listing["resources"])

    def refusal_of(self, seed):
        self.clear()
        return self._write(Trial(seed, CREATE, (), ()), None, dry_run=True).message

    def ask(self, trial):
        """The answers that a trial brings: storing its first manifest is a create, and may be refused."""
        if trial.method == CREATE:
            self.clear()
            if self._would_stall(trial.after):
                return []
            return [self._try(trial, None)]
        answers = []
        if self._stored_for != (trial.seed, trial.method, trial.first):
            self.clear()
            method = SERVER_SIDE if trial.method == SERVER_SIDE else CREATE
            answers.append(self._write(Trial(trial.seed, method, (), trial.first), None, dry_run=False))
            self._stored_for = (trial.seed, trial.method, trial.first)
            self._live = answers[0].stored and self._settle(answers[0].stored, trial.seed.get("status"))
        if self._live:
            try:
                answers.append(self._try(trial, self._live))
            except MergeError:
                return answers
        return answers

    def clear(self):
        live, self._stored_for, self._live = self._live, None, None
        if not live:
            return
        path, request = path_of(live), self._plane.request
        if live["metadata"].get("finalizers"):
            request("PATCH", path, {"metadata": {"finalizers": None}}, MERGE_PATCH)
        _, left = request("DELETE", path, {"gracePeriodSeconds": 0, "propagationPolicy": "Background"})
        if live["kind"] == "Namespace":
            request("PUT", f"{path}/finalize", {**left, "spec": {}})
        if live["kind"] in ("Namespace", "CustomResourceDefinition"):
            try:
                self._wait_for(path, lambda code, _: code == 404)
            except TimeoutError:  # The server's own finalizer never finishes with some odd CRDs.
                request("PATCH", path, {"metadata": {"finalizers": None}}, MERGE_PATCH)
                self._wait_for(path, lambda code, _: code == 404)

    def _would_stall(self, body):
        """Given a name that no IPAddress can refer to, the allocator tries every address of its range."""
        return self.version >= (1, 33) and body["kind"] == "Service" and "%" in body["metadata"]["name"]

    def _try(self, trial, live):
        dry_run = trial.seed["kind"] not in WRITTEN_FOR_REAL
        answer = self._write(trial, live, dry_run=dry_run)
        if not dry_run and answer.stored:
            self._stored_for, self._live = None, answer.stored
        return answer

    def _write(self, trial, live, *, dry_run):
        method, manifest = trial.method, trial.after
        query = f"?fieldValidation=Strict&fieldManager={MANAGERS.get(method, CLIENT_SIDE_MANAGER)}"
        query += "&dryRun=All" if dry_run else ""
        path, patch, request = path_of(manifest) + query, None, self._send
        if method == CREATE:
            manifest = with_last_applied(manifest)
            code, reply = request("POST", path_of(manifest, named=False) + query, manifest)
        elif method == SERVER_SIDE:
            code, reply = request("PATCH", path, manifest, "application/apply-patch+yaml")
        elif method == PATCH:
            original = json.loads(dig(live, "metadata", "annotations", LAST_APPLIED) or "null")
            schema = schema_of(self.version, manifest["apiVersion"], manifest["kind"])
            patch = strategic.three_way_patch(original, with_last_applied(manifest), live, schema)
            code, reply = request("PATCH", path, patch, "application/strategic-merge-patch+json")
        else:
            code, reply = self._kubectl_apply(manifest, dry_run)
        stored, message = (reply, "") if code < 300 else (None, dig(reply, "message") or str(reply))
        return Answer(method, trial.fields, trial.before, live, manifest, patch, stored, message)

    def _send(self, *request):
        """A few odd objects make the server's handler panic, which fails the write."""
        try:
            return self._plane.request(*request)
        except RemoteDisconnected:
            return 500, "the server dropped the connection"

    def _kubectl_apply(self, manifest, dry_run):
        done = self._plane.kubectl(
            "apply",
            f"--dry-run={'server' if dry_run else 'none'}",
            "-ojson",
            "-f-",
            input=json.dumps(manifest),
        )
        return (400, done.stderr) if done.returncode else (200, json.loads(done.stdout))

    def _settle(self, stored, status):
        path = path_of(stored)
        if stored["kind"] == "CustomResourceDefinition":
            return self._wait_for(path, lambda _, crd: _is_settled(crd))
        if status:
            query = "/status?fieldManager=controller"
            code, reply = self._plane.request("PATCH", path + query, {"status": status}, MERGE_PATCH)
            return reply if code == 200 else stored
        return stored

    def _wait_for(self, path, condition):
        for _ in range(1000):
            code, reply = self._plane.request("GET", path)
            if condition(code, reply):
                return reply
            time.sleep(0.02)
        raise TimeoutError(f"{path} did not settle: {reply.get('status')}")

    def _furnish(self):
        """Stores the objects that seeds refer to, and returns all that the model should know of."""
        request, objects = self._plane.request, {}
        for body in read_objects(SURROUNDINGS):
            request("POST", path_of(body, named=False), body)
            code, objects[path_of(body)] = request("GET", path_of(body))
            assert code == 200, objects[path_of(body)]
        for listing in (request("GET", path)[1] for path in STOCK):
            for item in dig_maps(listing, "items"):
                body = {**item, "apiVersion": listing["apiVersion"], "kind": listing["kind"][: -len("List")]}
                objects[path_of(body)] = body
        return list(objects.values())
