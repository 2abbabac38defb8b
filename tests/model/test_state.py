from random import Random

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
    state.restore(earlier)
    assert (holders("x"), holders("y")) == ([A], [])


def test_copies_of_copies_act_as_plain_dicts_would():
    chance = Random(1)
    ids = [ObjectId(*CONFIG_MAP, namespace, name) for namespace in "xy" for name in "abcdefgh"]
    pairs = [(ClusterState(Basis.SNAPSHOT), {})]
    for _ in range(3000):
        state, plain = chance.choice(pairs[-5:])
        object_id, key, draw = chance.choice(ids), chance.choice("pqr"), chance.random()
        if draw < 0.15:
            pairs.append((state.copy(), dict(plain)))
        elif draw < 0.35:
            state.remove(object_id)
            plain.pop(object_id, None)
        else:
            plain[object_id] = {key: draw}
            state.put(object_id, plain[object_id])
        state, plain = chance.choice(pairs)
        assert state.of_kind(CONFIG_MAP) == plain
        assert state.in_namespace(CONFIG_MAP, "x") == {k: v for k, v in plain.items() if k.namespace == "x"}
        assert set(state.holders(CONFIG_MAP, keys_of, key)) == {k for k, v in plain.items() if key in v}


def test_a_long_line_of_copies_indexes_each_object_only_a_few_times():
    indexed = []

    def counting(body):
        indexed.append(body)
        return body.keys()

    state = ClusterState(Basis.SNAPSHOT)
    for number in range(2000):
        state = state.copy()
        state.put(ObjectId(*CONFIG_MAP, "shop", str(number)), {number: 1})
        assert len(list(state.holders(CONFIG_MAP, counting, number))) == 1
    assert len(indexed) < 2000 * 25
