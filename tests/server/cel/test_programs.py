import pytest

from kube_rehearse.model.objects import ObjectId, Resource
from kube_rehearse.model.state import Basis, ClusterState
from kube_rehearse.model.values import Unknown
from kube_rehearse.server.cel.admission_requests import conditions_hold
from kube_rehearse.server.cel.cost import size_of
from kube_rehearse.server.cel.programs import Failure, Unsupported, evaluate
from kube_rehearse.server.context import Context

pytestmark = pytest.mark.cel


def run(expression, value):
    return evaluate(expression, {"self": value}, size_of(value))


@pytest.mark.parametrize(
    ("expression", "value"),
    [
        ("self" + ".replace('', self)" * 6 + " == ''", "a" * 100),
        ("self" + ".replace('a', 'aaaaaaaaaaaaaaaa')" * 12 + " == ''", "a"),
        ("self" + ".replace('a', '''a'a'a'a'a'a'a'a''')" * 12 + " == ''", "a"),
        ("[self]" + ".map(x, x + x + x + x + x + x + x + x)" * 12 + " == []", "a"),
        ("[self]" + ".map(x, [x, x, x, x, x, x, x, x])" * 12 + " == []", "a"),
        ("lists.range(999999).distinct().size() > 0", 1),
        ("self.distinct().size() > 0", list(range(100_000))),
        ("self.all(a, self.all(b, self.all(c, true)))", list(range(100))),
        ("self.matches('[ab]*a[ab]{1000}[ab]{1000}c')", "ab" * 500_000),
    ],
    ids=range(9),
)
def test_costly_expressions_are_not_run_to_the_end(expression, value):
    assert run(expression, value) == Unsupported("cost too much")


def test_only_errors_that_the_server_shares_are_failures():
    assert isinstance(run("self.a > 0", {}), Failure)
    assert run("self.a > 0 || self.noSuchFunction()", {}) == Unsupported("use `noSuchFunction`")
    assert isinstance(run("self.all(key, value, value > 0)", {"a": 0}), Unsupported)
    assert isinstance(run("url(self).getEscapedPath() == ''", "/a b"), Unsupported)


@pytest.mark.parametrize(
    ("expressions", "expected"),
    [
        (["request.userInfo.username == 'a'"], None),
        (["request.userInfo.username == 'a'", "request.name == 'b'"], False),
        (["authorizer.group('').resource('pods').check('get').allowed()"], None),
        (["object.data.hidden == 'a'"], None),
        (["object.metadata.name == 'a'"], True),
        (["has(object.metadata.uid)"], None),
    ],
)
def test_conditions_that_hang_on_what_we_cannot_see(expressions, expected):
    resource, object_id = Resource("", "v1", "Secret", "secrets", True), ObjectId("", "Secret", "shop", "a")
    context = Context(resource, object_id, (1, 34), ClusterState(Basis.OFFLINE), print)
    new = {"metadata": {"name": "a"}, "data": {"hidden": Unknown("b")}}
    conditions = [{"expression": expression} for expression in expressions]
    assert conditions_hold(conditions, new=new, old=None, operation="CREATE", context=context) is expected
