"""Which manifests to try: one field at a time, then several."""

from collections import defaultdict
from functools import cache
from itertools import count
from pathlib import Path
from typing import NamedTuple

from hypothesis import HealthCheck, Phase, given, seed, settings
from hypothesis import strategies as st
from ruamel.yaml import YAML

from kube_rehearse.model.values import without
from tests.conformance.edits import DROP, REVERSE, edited, place, setting
from tests.conformance.fields import depth_in

SEEDS = Path(__file__).with_name("seeds")
CREATE = "create"
FIELDS_PER_BATCH = 24


class Trial(NamedTuple):
    """The seed with the `first` edits is stored, and then the seed with the `second` edits is sent."""

    seed: dict
    method: str
    first: tuple
    second: tuple

    @property
    def before(self):
        return edited(without(self.seed, "status"), self.first)

    @property
    def after(self):
        return edited(without(self.seed, "status"), self.second)

    @property
    def fields(self):
        """The names of the fields that differ."""
        differing = set(self.first) ^ set(self.second)
        return sorted({edit.field for edit in differing or self.second})


def read_objects(path):
    return list(YAML(typ="safe").load_all(path))


@cache
def seeds():
    """Valid objects by API version and kind. A `status` is written once the object is stored."""
    found = defaultdict(list)
    for path in sorted(SEEDS.glob("*.yaml")):
        for body in read_objects(path):
            found[body["apiVersion"], body["kind"]].append(body)
    return dict(found)


def trials(bodies, fields, values, methods):
    """Without end, in passes over the fields."""
    random = values.random
    # Every kind has the same metadata, so it need not take much of each kind's share.
    own = [
        field for field in fields if field[0].part != "metadata" or field[1].part in ("labels", "annotations")
    ]
    for number in count():
        chosen = own if number % 4 else fields
        order = random.sample(chosen, len(chosen))
        for start in range(0, len(order), FIELDS_PER_BATCH):
            for field in order[start : start + FIELDS_PER_BATCH]:
                yield from _one_field(_seed_for(field, bodies, random), field, values, random.choice(methods))
            yield Trial(random.choice(bodies), CREATE, (), (setting("metadata.name", values.name()),))
            yield from _several_fields(random.choice(bodies), chosen, values, random.choice(methods))


def _seed_for(field, bodies, random):
    shuffled = random.sample(bodies, len(bodies))
    return max(shuffled, key=lambda body: depth_in(body, field)) if random.random() < 0.6 else shuffled[0]


def _one_field(body, field, values, method):
    random, hop = values.random, field[-1]
    usual = place(body, field, values)
    other, odd, dropped = usual.to(values.usual(hop)), usual.to(values.odd(hop)), usual.to(DROP)
    yield Trial(body, CREATE, (), (random.choice((odd, odd, dropped)),))
    start, ends = random.choice(
        (
            ((), [(usual,), (odd,), (dropped,)]),
            ((dropped,), [(usual,), (odd,), (other,)]),
            ((usual,), [(other,), (dropped,), (odd,), ()]),
            ((usual,), [(other,), (dropped,), (usual,), (usual, usual.to(REVERSE))]),
            ((odd,), [(odd,), (usual,), (dropped,)]),
        )
    )
    sent = []
    for end in random.sample(ends, 3):
        trial = Trial(body, method, start, end)
        if trial.after not in sent:
            sent.append(trial.after)
            yield trial


def _several_fields(body, fields, values, method):
    """Edits near one another, as those are the ones that interact."""
    random = values.random
    anchor = random.choice(fields)
    shared = anchor[: random.randrange(len(anchor))]
    near = [field for field in fields if all(a is b for a, b in zip(shared, field, strict=False))]
    chosen = random.choices(near, [1 / len(field) ** 3 for field in near], k=12)
    pool = [place(body, field, values) for field in chosen]
    pool += [edit.to(DROP) for edit in pool[:3]] + [pool[-1].to(values.odd(chosen[-1][-1]))]
    for first, seconds in _combinations(len(pool), random.getrandbits(32)):
        start = tuple(pool[index] for index in first)
        for keeps, second in seconds:
            end = tuple(pool[index] for index in second)
            yield Trial(body, method, start, start + end if keeps else end)


def _combinations(size, random_seed):
    def indexes(least):
        return st.lists(st.integers(0, size - 1), min_size=least, max_size=4, unique=True)

    drawn = []

    @seed(random_seed)
    @settings(
        max_examples=6,
        database=None,
        deadline=None,
        phases=[Phase.generate],
        suppress_health_check=HealthCheck,
    )
    @given(indexes(0), st.lists(st.tuples(st.booleans(), indexes(2)), min_size=3, max_size=3, unique_by=str))
    def draw(first, seconds):
        drawn.append((first, seconds))

    draw()
    return drawn
