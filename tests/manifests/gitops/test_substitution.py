import pytest

from kube_rehearse.manifests.gitops.flux.substitution import Variables, substitute
from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.values import Unknown

VALUES = {"NAME": "Web", "PORT": "8080", "ON": "yes", "EMPTY": "", "QUOTED": "'1'", "HIDDEN": None}


def fill(text, *, complete=True):
    refusals = []
    value = substitute(
        {"key": [text]}, Variables(VALUES, [] if complete else [ObjectId("", "Secret", "a", "b")]), refusals
    )["key"][0]
    return value, [refusal.force.name for refusal in refusals]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("a-${NAME}-$NAME", "a-Web-$NAME"),
        ("${NAME,,}", "web"),
        ("$${NAME} $$1", "${NAME} $1"),
        ("${UNSET:=x}", "x"),
        ("${EMPTY:-${NAME}}", "Web"),
        ("${NAME:=x}", "Web"),
        ("${NAME:-${UNSET:-x}}", "Web"),
        ("1.${PORT}.0", "1.8080.0"),
        ("${PORT}", 8080),
        ("${ON}", True),
        ("${EMPTY}", None),
        ("${QUOTED}", "1"),
        ("port: ${PORT}\n", "port: 8080\n"),
    ],
)
def test_known_values_are_filled_in_and_read_as_yaml(text, expected):
    value, refusals = fill(text)
    assert (value, type(value), refusals) == (expected, type(expected), [])


@pytest.mark.parametrize(
    "text", ["${HIDDEN}", "${HIDDEN:=x}", "${HIDDEN/e/a}", "${#HIDDEN}", "${UNSET:=x}", "${UNSET}"]
)
def test_what_cannot_be_worked_out_stays_unknown(text):
    value, refusals = fill(text, complete=False)
    assert isinstance(value, Unknown)
    assert not refusals


@pytest.mark.parametrize(
    ("text", "force"), [("${UNSET}", "POSSIBLE"), ("${__field.name}", "CERTAIN"), ("${{ a }}", "CERTAIN")]
)
def test_what_fails_the_build(text, force):
    assert fill(text)[1] == [force]
