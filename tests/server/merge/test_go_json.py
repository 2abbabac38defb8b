import pytest

from kube_rehearse.model.values import Unknown
from kube_rehearse.server.merge import go_json


@pytest.mark.parametrize(
    ("value", "text"),
    [
        ({"b": 1, "a": [True, None]}, '{"a":[true,null],"b":1}'),
        (["<a&b>", "é\u2028"], '["\\u003ca\\u0026b\\u003e","é\\u2028"]'),
        ([1.0, 0.5, 1e-6, 1e-7, 1e20, 1e21], "[1,0.5,0.000001,1e-7,100000000000000000000,1e+21]"),
        ([1.5e17], "[150000000000000000]"),
        ({"a": 2.5e-6}, '{"a":0.0000025}'),
        ([10**20, "\ud800"], '[100000000000000000000,"\ufffd"]'),
        ([Unknown("x")], '["x"]'),
    ],
)
def test_encodes_as_go_does(value, text):
    assert go_json.encode(value) == text


def test_true_is_not_one():
    assert go_json.same({"a": [1, 2.0]}, {"a": [1, 2]})
    assert not go_json.same({"a": [1]}, {"a": [True]})
