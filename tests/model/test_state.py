from kube_rehearse.model.objects import CONFIG_MAP, ObjectId
from kube_rehearse.model.state import Basis, ClusterState

A, B = (ObjectId(*CONFIG_MAP, "shop", name) for name in "ab")


def keys_of(body):
    return body.keys()


def test_holders_follow_every_change_of_the_state():
    state = ClusterState(Basis.SNAPSHOT)

    def holders(key):
        return list(state.holders(CONFIG_MAP, keys_of, key))

    assert holders("x") == []
    state.put(A, {"x": 1})
    assert holders("x") == [A]
    earlier = state.copy()
    state.put(B, {"x": 1})
    state.put(A, {"y": 1})
    assert (holders("x"), holders("y")) == ([B], [A])
    state.remove(B)
    assert holders("x") == []
    state.kinds = earlier.kinds
    assert (holders("x"), holders("y")) == ([A], [])
