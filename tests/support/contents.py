"""Reads what a test has put into a control plane, and takes it out again."""

import base64
import json
import shutil
import time
import urllib.request

# Made by the server as a side effect, and read by no rule.
BY_PRODUCTS = {"componentstatuses", "events", "ipaddresses", "leases", "servicecidrs"}
_NO_PROXY = urllib.request.build_opener(urllib.request.ProxyHandler({}))


def api_path(api_version, plural, namespace=None, name=None):
    root = "/api/v1" if api_version == "v1" else f"/apis/{api_version}"
    return "/".join(filter(None, (root, namespace and f"namespaces/{namespace}", plural, name)))


def _served_versions(plane):
    """Every version of every group, the preferred one first."""
    groups = plane.request("GET", "/apis")[1]["groups"]
    return ["v1", *(version["groupVersion"] for group in groups for version in group["versions"])]


def all_objects(plane):
    """Each object once, in the first version that can be read: a conversion webhook may be down."""
    objects, listed = [], set()
    for api_version in _served_versions(plane):
        status, discovery = plane.request("GET", api_path(api_version, None))
        for resource in discovery["resources"] if status == 200 else ():
            key = (api_version.rpartition("/")[0], resource["name"])
            if "list" not in resource["verbs"] or resource["name"] in BY_PRODUCTS or key in listed:
                continue
            status, reply = plane.request("GET", api_path(api_version, resource["name"]))
            if status == 200:
                listed.add(key)
                objects += [
                    {"apiVersion": api_version, "kind": resource["kind"], **i} for i in reply["items"]
                ]
    return objects


class Contents:
    """Remembers a new control plane, to tell later objects from stock ones."""

    def __init__(self, plane):
        self.plane = plane
        self._stock_uids = {item["metadata"]["uid"] for item in all_objects(plane)}
        self._stock_groups = _served_versions(plane)
        self._stock_keys = self._stored()

    def added(self):
        """What tests have made, and stock Namespaces that they have labelled."""
        return [item for item in all_objects(self.plane) if self._is_added(item["metadata"], item["kind"])]

    def _is_added(self, metadata, kind):
        labels = metadata.get("labels", {})
        if metadata["uid"] in self._stock_uids:
            return kind == "Namespace" and (len(labels) > 1 or "annotations" in metadata)
        return "kube-aggregator.kubernetes.io/automanaged" not in labels

    def wipe(self):
        """Straight through etcd, as no controller runs here to clear finalizers or empty a Namespace."""
        self._restore(lambda key: b"/services/specs/" not in key)
        for service in self.plane.request("GET", "/api/v1/services")[1]["items"]:
            metadata = service["metadata"]
            if metadata["uid"] not in self._stock_uids:  # through the server, which frees its node ports
                self.plane.request(
                    "DELETE", api_path("v1", "services", metadata["namespace"], metadata["name"])
                )
        self._restore(lambda key: True)
        deadline = time.monotonic() + 30
        while _served_versions(self.plane) != self._stock_groups and time.monotonic() < deadline:
            time.sleep(0.05)
            self._restore(lambda key: b"/apiservices/" in key)
        shutil.rmtree(self.plane.folder / ".kube", ignore_errors=True)

    def _restore(self, wanted):
        for key, value in self._stored().items():
            path = base64.b64decode(key)
            if not wanted(path) or b"/ranges/" in path or b"/leases/kube-system/" in path:
                continue
            if key not in self._stock_keys:
                self._etcd("deleterange", key=key)
            elif value != self._stock_keys[key] and path.startswith(b"/registry/namespaces/"):
                self._etcd("put", key=key, value=self._stock_keys[key])

    def _stored(self):
        start, end = (base64.b64encode(edge).decode() for edge in (b"/registry/", b"/registry0"))
        return {pair["key"]: pair["value"] for pair in self._etcd("range", key=start, range_end=end)["kvs"]}

    def _etcd(self, verb, **request):
        with _NO_PROXY.open(f"{self.plane.store}/v3/kv/{verb}", json.dumps(request).encode(), 30) as reply:
            return json.load(reply)
