"""`missing-reference` and `service-without-pods`, and their guards against false alarms."""

import pytest

from tests.support.manifests import deployment, service
from tests.support.workloads import (
    HELM3,
    definition,
    job,
    operator,
    reading,
    secret,
    severities,
    thing,
    workload,
)

MISSING, UNSERVED = "missing-reference", "service-without-pods"
READER = workload(container=reading("orders-db"))
PRE_HOOK = {"helm.sh/hook": "pre-install,pre-upgrade"}
EXTERNAL_SECRETS = definition("external-secrets.io", "ExternalSecret")


def external_secret(target, **more):
    return thing(
        "external-secrets.io/v1", "ExternalSecret", "orders", spec={"target": {"name": target, **more}}
    )


def web_service(target=80, **selector):
    return service("web", [{"port": 80, "targetPort": target}], selector=selector or {"app": "web"})


def test_a_misspelt_name_gets_the_nearest(findings):
    (found,) = findings(MISSING, [READER, secret("order-db")])
    assert found["severity"] == "warning"
    assert found["remedy"].endswith("the nearest name is order-db")


@pytest.mark.parametrize("meant", ["order-db", "xorders-db", "orders-dc"])
def test_the_nearest_name_is_found_among_hundreds(findings, meant):
    others = [secret(f"{word}-{number}") for word in ("archive", "payroll") for number in range(60)]
    (found,) = findings(MISSING, [READER, secret(meant), *others])
    assert found["remedy"].endswith(f"the nearest name is {meant}")


def test_a_misspelt_selector_points_at_the_nearest_workload_and_not_the_first(findings):
    workloads = [deployment("search"), deployment("orders-api"), deployment("orders-app")]
    (found,) = findings(UNSERVED, [*workloads, web_service(app="orders-appp")])
    assert "orders-app " in str(found) and "orders-api" not in str(found)


@pytest.mark.parametrize(
    ("beside", "wanted"),
    [
        ([job(annotations=PRE_HOOK)], ["note"]),
        (operator("secrets", "create"), ["note"]),
        (operator("secrets", "get"), ["warning"]),
        ([thing("db.example.com/v1", "Database", "orders")], ["note"]),
        ([thing("db.example.com/v1", "Database", "users")], ["warning"]),
        ([thing("db.example.com/v1", "Database", "users", spec={"writeTo": "orders-db"})], ["note"]),
        ([external_secret("orders-db")], []),
        ([external_secret("orders-database")], ["warning"]),
    ],
)
def test_what_may_make_a_secret_at_run_time(findings, beside, wanted):
    cluster = [definition("db.example.com", "Database"), EXTERNAL_SECRETS]
    assert severities(findings(MISSING, [READER, *beside], *HELM3, cluster=cluster)) == wanted


def test_a_referrer_that_is_only_in_the_cluster(findings):
    before, after = [secret("orders-db"), secret("other")], [secret("other")]
    (found,) = findings(MISSING, after, *HELM3, before=before, cluster=[READER])
    assert (
        found["message"] == "Deployment default/web needs Secret default/orders-db, which this apply removes"
    )


def test_a_base_knows_only_what_the_new_revision_drops(findings):
    assert findings(MISSING, [READER], *HELM3, base=[workload()]) == []
    assert severities(findings(MISSING, [READER], *HELM3, base=[READER, secret("orders-db")])) == ["warning"]
    keyed = workload(container=reading("db", "url"))
    assert severities(findings(MISSING, [keyed, secret("db", "uri")], base=[keyed, secret("db", "url")])) == [
        "warning"
    ]
    assert severities(findings(MISSING, [keyed, secret("db", "uri")], base=[secret("db", "uri")])) == ["note"]


@pytest.mark.parametrize(("policy", "wanted"), [("Owner", ["warning"]), ("Orphan", [])])
def test_an_external_secret_that_changes_its_target(findings, policy, wanted):
    old, new = (external_secret(name, creationPolicy=policy) for name in ("orders-db", "database"))
    assert severities(findings(MISSING, [READER, new], base=[READER, old])) == wanted


def test_an_old_fault_is_a_warning_only_when_pods_restart(findings):
    relabelled = {**READER, "metadata": {"name": "web", "labels": {"team": "a"}}}
    assert severities(findings(MISSING, [relabelled], before=[READER])) == ["note"]
    upgraded = workload(container=reading("orders-db"), image="example.com/web:2")
    assert severities(findings(MISSING, [upgraded], before=[READER])) == ["warning"]


def test_a_hook_sees_only_what_came_before_it(findings):
    hook = job(annotations=PRE_HOOK, container=reading("db", "url"))
    (found,) = findings(MISSING, [hook, secret("db", "uri", "url")], *HELM3, before=[secret("db", "uri")])
    assert found["message"].endswith(
        "needs key url of Secret default/db, which comes only after this hook has finished"
    )
    assert findings(MISSING, [hook, secret("db", "url", "new")], *HELM3, before=[secret("db", "url")]) == []
    passing = PRE_HOOK | {"helm.sh/hook-weight": "-1", "helm.sh/hook-delete-policy": "hook-succeeded"}
    assert findings(MISSING, [hook, secret("db", "url", annotations=passing)], *HELM3) == []


def test_a_refused_target_is_not_reported_twice(findings):
    assert findings(MISSING, [READER, {**secret("orders-db"), "data": {"not a key": ""}}]) == []


def test_a_scale_target_and_a_route(findings):
    target = {"apiVersion": "apps/v1", "kind": "Deployment", "name": "api"}
    autoscaler = thing(
        "autoscaling/v2", "HorizontalPodAutoscaler", "web", spec={"scaleTargetRef": target, "maxReplicas": 2}
    )
    rules = [{"backendRefs": [{"name": "web", "port": 8080}]}]
    route = thing("gateway.networking.k8s.io/v1", "HTTPRoute", "web", spec={"rules": rules})
    cluster = [definition("gateway.networking.k8s.io", "HTTPRoute")]
    assert [
        f["message"]
        for f in findings(MISSING, [workload(), web_service(), autoscaler, route], cluster=cluster)
    ] == [
        "HorizontalPodAutoscaler default/web needs Deployment default/api, which does not exist",
        "HTTPRoute default/web needs port 8080 of Service default/web, which does not exist",
    ]


def test_a_misspelt_selector(findings):
    (found,) = findings(UNSERVED, [workload(), web_service(app="wbe")])
    assert (found["severity"], found["field"]) == ("warning", "spec.selector.app")
    assert found["remedy"].endswith("Deployment default/web has app=web")


def test_a_service_that_is_only_in_the_cluster_loses_its_workload(findings):
    found = findings(
        UNSERVED, [secret("a")], *HELM3, before=[secret("a"), workload()], cluster=[web_service()]
    )
    assert severities(found) == ["warning"]


def test_pods_that_no_template_shows(findings):
    one_pod = web_service(**{"app": "web", "statefulset.kubernetes.io/pod-name": "web-0"})
    assert findings(UNSERVED, [workload(kind="StatefulSet"), one_pod]) == []
    leader = web_service(app="web", role="leader")
    assert severities(findings(UNSERVED, [workload(), leader, *operator("pods", "patch")])) == ["note"]
    database = thing("db.example.com/v1", "Database", "orders")
    found = findings(
        UNSERVED,
        [database, web_service(cluster="orders")],
        cluster=[definition("db.example.com", "Database")],
    )
    assert found == []


def test_a_base_knows_only_the_pods_that_it_had(findings):
    assert findings(UNSERVED, [web_service()], base=[secret("a")]) == []
    tiered = web_service(app="web", tier="front")
    found = findings(
        UNSERVED, [workload(), tiered], *HELM3, base=[workload(labels={"tier": "front"}), tiered]
    )
    assert severities(found) == ["warning"]


def test_a_variable_may_stand_for_what_seems_missing(findings):
    assert findings(MISSING, [READER, secret("${APP}-db")]) == []
    assert severities(findings(MISSING, [READER, secret("${APP}-cache")])) == ["warning"]
    hidden = workload()
    hidden["spec"]["template"]["metadata"]["labels"] = "${LABELS}"
    assert findings(UNSERVED, [hidden, web_service()]) == []
