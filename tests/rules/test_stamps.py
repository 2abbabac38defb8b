import pytest

from kube_rehearse_rules.common.stamps import looks_random, what_stamp


@pytest.mark.parametrize(
    ("place", "name", "value", "what"),
    [
        ("label", "helm.sh/chart", "shop-1.4.0", "chart version"),
        ("label", "app.kubernetes.io/version", "2.1.0", "application version"),
        ("label", "example.com/buildID", "4711", "build or deployment id"),
        ("env", "CI_PIPELINE_ID", "88213", "build or deployment id"),
        ("annotation", "example.com/helm-revision", "12", "build or deployment id"),
        ("env", "GITHUB_SHA", "9f1c2ab0", "commit"),
        ("annotation", "org.opencontainers.image.revision", "9f1c2ab0", "commit"),
        ("env", "DEPLOYED_AT", "2026-03-01T10:00:00Z", "timestamp"),
        ("annotation", "date", "1772359200", "timestamp"),
        ("annotation", "rollme", "abcde", "random value"),
        ("label", "deployment-id", "wqzxk", "build or deployment id"),
        ("label", "jenkins-build", "41", "build or deployment id"),
        ("env", "REVISION", "41", "build or deployment id"),
        ("env", "BUILD_VERSION", "1.0.44", "application version"),
        ("annotation", "deploy-hash", "9f1c2ab0", "commit"),
        ("annotation", "last-deployed", "2026-03-01", "timestamp"),
        ("env", "MIN_APP_VERSION", "1.4", None),
        ("env", "ALEMBIC_REVISION", "9f1c2ab0", None),
        ("env", "RELEASE_URL", "https://example.com/1.tgz", None),
        ("annotation", "tls-cert-sha", "9f1c2ab0", None),
        ("annotation", "secret-rotated-at", "2026-03-01T10:00:00Z", None),
        ("label", "version", "v1", None),
        ("label", "controller-uid", "00000000-0000-0000-0000-000000000000", None),
        ("label", "istio.io/rev", "1-24-2", None),
        ("env", "VERSION", "1.21.4", None),
        ("env", "GIT_SYNC_REV", "9f1c2ab0", None),
        ("env", "AZURE_OPENAI_DEPLOYMENT_ID", "chat-4", None),
        ("env", "KAFKA_AUTO_COMMIT", "true", None),
        ("env", "START_TIME", "2026-03-01T10:00:00Z", None),
        ("annotation", "checksum/config", "9f1c2ab0", None),
        ("annotation", "config-sha", "9f1c2ab0", None),
        ("annotation", "kubectl.kubernetes.io/restartedAt", "2026-03-01T10:00:00Z", None),
    ],
)
def test_stamps_and_their_lookalikes(place, name, value, what):
    assert what_stamp(place, name, value) == what


@pytest.mark.parametrize(
    ("old", "new", "random"),
    [
        ("k3QzP", "Wn8xa", True),
        ("ReadOnly", "Disabled", False),
        ("9f1c2ab0", "77aa01fe", False),
        ("128Mi", "256Mi", False),
    ],
)
def test_random_values_are_told_from_words_and_hashes(old, new, random):
    assert looks_random("example.com/note", old, new) == random


def test_an_identity_is_not_a_random_value():
    ids = (f"{digit}b9c1a52-1111-4222-8333-444455556666" for digit in "01")
    assert not looks_random("azure.workload.identity/client-id", *ids)
