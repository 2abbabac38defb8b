"""Applications are replayed one after another, and their controllers reconcile them all at once."""

from tests.support.fleets import WEB_TEMPLATE, Outcome, bootstrap, chart, custom, helm_release, kustomization
from tests.support.workloads import reading, secret, workload

READER = workload(namespace="shop", container=reading("db"))
SECRET = secret("db", "url") | {"metadata": {"name": "db", "namespace": "shop"}}
KEPT = secret("other") | {"metadata": {"name": "other", "namespace": "shop"}}


def applications(*names, **spec):
    listed = [kustomization(name, f"./{name}", **spec) for name in names]
    return bootstrap() | {"clusters/prod/applications.yaml": listed}


def test_a_secret_that_an_unchanged_application_reads_is_removed(fleet):
    before = applications("a", "b") | {"a/all.yaml": [SECRET, KEPT], "b/all.yaml": READER}
    assert fleet.check(before, {"a/all.yaml": KEPT}).alerts == ["missing-reference Deployment/web"]


def test_a_secret_that_moves_to_another_application_is_not_missing(fleet):
    before = applications("a", "b") | {"a/all.yaml": [SECRET, READER], "b/all.yaml": KEPT}
    outcome = fleet.check(before, {"a/all.yaml": READER, "b/all.yaml": [SECRET, KEPT]})
    assert not any(alert.startswith("missing-reference") for alert in outcome.alerts)


def test_a_release_of_a_like_name_does_not_excuse_a_missing_secret(fleet):
    def external(target):
        return custom(
            "external-secrets.io/v1", "ExternalSecret", "shop", "shop", {"target": {"name": target}}
        )

    template = "apiVersion: apps/v1\nkind: Deployment\nmetadata: {name: web}\nspec:\n" + (
        "  selector: {matchLabels: {app: web}}\n  template:\n    metadata: {labels: {app: web}}\n"
        "    spec: {containers: [{name: a, image: a, envFrom: [{secretRef: {name: {{ .Values.db }}}}]}]}\n"
    )
    fleet.publish(chart("1.0.0", "db: none\n", web=template))
    release = helm_release("web", values={"db": "web-db"})
    before = applications("a") | {"a/all.yaml": [release, external("web-db")]}
    outcome = fleet.check(before, {"a/all.yaml": [release, external("web-database")]})
    assert outcome.alerts == ["missing-reference Deployment/web"]


def test_a_wait_outlasts_what_a_later_application_cures(fleet):
    def namespace(level):
        labels = {"pod-security.kubernetes.io/enforce": level}
        return {"apiVersion": "v1", "kind": "Namespace", "metadata": {"name": "agents", "labels": labels}}

    def agent(**pod):
        return workload(kind="DaemonSet", namespace="agents", pod=pod)

    before = applications("a", "z", wait=True) | {"a/all.yaml": agent(), "z/all.yaml": namespace("baseline")}
    outcome = fleet.check(before, {"a/all.yaml": agent(hostPID=True)})
    assert outcome.finding("pods-refused")["severity"] == "error"
    fleet.write({"z/all.yaml": namespace("privileged")})
    assert fleet.rehearse("--base", "HEAD", "--fail-on", "warning").status == 0


def test_a_release_that_goes_with_its_claim_does_not_still_mount_it(fleet):
    spec = {"accessModes": ["ReadWriteOnce"], "resources": {"requests": {"storage": "1Gi"}}}
    claim = custom("v1", "PersistentVolumeClaim", "data", "shop", spec)
    volumes = "      volumes: [{name: data, persistentVolumeClaim: {claimName: {{ .Values.claim }} }}]\n"
    fleet.publish(chart("1.0.0", web=WEB_TEMPLATE + volumes))
    release = helm_release("web", values={"claim": "data"})
    before = applications("a", "b") | {"a/all.yaml": [release, claim], "b/all.yaml": KEPT}
    only_claim = fleet.check(before, {"a/all.yaml": release})
    assert "still mounts it" in only_claim.finding("destructive-prune")["message"]
    fleet.write(before | applications("b"))
    both = Outcome(fleet.rehearse("--base", "HEAD", "-o", "json").report)
    assert "still mounts it" not in both.finding("destructive-prune")["message"]
