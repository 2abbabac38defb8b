"""Runs trials kind by kind."""

import time
from random import Random

from kube_rehearse_schemas.openapi import schema_of
from tests.conformance.fields import fields_of
from tests.conformance.judge import judge
from tests.conformance.trials import seeds, trials
from tests.conformance.values import Values

CACHE_LAG = 0.3


def fields_by_kind(version, kinds):
    return {key: fields_of(schema_of(version, *key)) for key in kinds}


def run(server, seed, updates, methods, kinds=()):
    """Yields each trial with its judgements, until at least so many updates are judged."""
    chosen = [key for key in seeds() if (not kinds or key[1] in kinds) and server.serves(*key)]
    fields, enums = fields_by_kind(server.version, chosen), server.enums()
    # Large kinds get more, but not so much more that small ones starve.
    weights = {key: len(fields[key]) ** 0.6 for key in chosen}
    for key in chosen:
        left = updates * weights[key] / sum(weights.values())
        values = Values(Random(f"{seed} {key}"), enums)
        for trial in trials(_valid_seeds(server, key), fields[key], values, methods):
            judgements = try_out(server, trial)
            yield trial, judgements
            left -= sum(judgement.answer.live is not None for judgement in judgements)
            if left <= 0:
                break
    server.clear()


def try_out(server, trial):
    """Admission reads caches that lag, so a refusal by it is asked again before it counts."""
    answers = server.ask(trial)
    if any("is forbidden" in answer.message for answer in answers):
        server.clear()
        time.sleep(CACHE_LAG)
        answers = server.ask(trial)[-len(answers) :]
    return [judge(answer, server.surroundings, server.version) for answer in answers]


def _valid_seeds(server, key):
    """A seed may use a field that an old server lacks. No other refusal of one is expected."""
    messages = [(body, server.refusal_of(body)) for body in seeds()[key]]
    assert not [text for _, text in messages if text and "unknown field" not in text], messages
    return [body for body, text in messages if not text]
