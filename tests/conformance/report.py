"""The figures of a run, and its disagreements by likely cause."""

from collections import defaultdict

from kube_rehearse.model.changes import changes
from kube_rehearse.model.objects import LAST_APPLIED
from kube_rehearse.model.paths import format_path
from kube_rehearse.model.steps import Action
from tests.conformance.judge import content
from tests.conformance.run import fields_by_kind

COLUMNS = ("kind", "fields", "exercised", "updates", "refused", "creates", "wrong", "false errors")


def table(judgements, version):
    """In Markdown. A field counts as exercised once an update that the server answered edits it."""
    by_kind = defaultdict(list)
    for judgement in judgements:
        by_kind[judgement.answer.manifest["apiVersion"], judgement.answer.manifest["kind"]].append(judgement)
    rows = [COLUMNS, ["---"] + ["---:"] * (len(COLUMNS) - 1)]
    for (api_version, kind), fields in fields_by_kind(version, by_kind).items():
        judged = by_kind[api_version, kind]
        updates = _updates(judged)
        exercised = {name for judgement in updates for name in judgement.answer.fields}
        refused = sum(judgement.real == Action.REJECT for judgement in updates)
        rows.append(
            (
                f"{kind} ({api_version.rpartition('/')[2]})",
                len(fields),
                f"{len(exercised) / len(fields):.0%}",
                len(updates),
                f"{refused / max(1, len(updates)):.0%}",
                len(judged) - len(updates),
                sum(not judgement.agrees for judgement in judged),
                sum(judgement.is_false_error for judgement in judged),
            )
        )
    return "\n".join(f"| {' | '.join(map(str, row))} |" for row in rows)


def summary(judgements):
    creates = [judgement for judgement in judgements if judgement.answer.live is None]
    lines = []
    for name, judged in (("updates", _updates(judgements)), ("creates", creates)):
        right = sum(judgement.agrees for judgement in judged)
        false = sum(judgement.is_false_error for judgement in judged)
        share = right / max(1, len(judged))
        lines.append(f"{name}: {right} of {len(judged)} agree ({share:.2%}), {false} false errors")
    return "\n".join(lines)


def groups(judgements):
    """False errors first, then the most frequent."""
    found = defaultdict(list)
    for judgement in judgements:
        found[judgement.group].append(judgement)
    return sorted(
        found.values(), key=lambda group: (not group[0].is_false_error, group[0].agrees, -len(group))
    )


def describe(group):
    judgement = min(group, key=lambda judgement: len(judgement.answer.fields))
    answer = judgement.answer
    lines = [
        f"{len(group)}x server: {judgement.real}, model: {judgement.model}"
        f" ({answer.manifest['kind']} {answer.manifest['metadata']['name']}, {answer.method})",
        f"   server: {' '.join(answer.message.split())[:400]}" if answer.message else "",
        f"   model: {judgement.detail[:300]}" if judgement.detail else "",
    ]
    sent = content(answer.manifest)
    edits = changes(content(answer.previous), sent)
    lines += [
        f"   {format_path(path)}: {old!r:.150} -> {new!r:.200}"
        for path, old, new in edits
        if LAST_APPLIED not in path
    ][:6] or [f"   unchanged: {', '.join(answer.fields)}"]
    return "\n".join(filter(None, lines))


def _updates(judgements):
    return [judgement for judgement in judgements if judgement.answer.live is not None]
