"""Each object's real changes, after merging and defaulting."""

from functools import cached_property
from typing import Any, NamedTuple

from kube_rehearse.manifests.syntax.writing import yaml_lines
from kube_rehearse.model.changes import Change, changes
from kube_rehearse.model.display import HIDDEN, Hidden, as_text, where_they_differ, with_hidden
from kube_rehearse.model.objects import SECRET, content_of
from kube_rehearse.model.paths import FieldPath, format_path
from kube_rehearse.model.redaction import texts_in
from kube_rehearse.model.report import Report, TargetResult
from kube_rehearse.model.secrets import HOLDERS_OF_VALUES, confidential_keys, confidential_values
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.workloads import TEMPLATE
from kube_rehearse.reports.common.line_diffs import changed_lines

MARKS = {Action.CREATE: "+", Action.UPDATE: "~", Action.DELETE: "-", Action.REJECT: "!", Action.UNKNOWN: "?"}

_LONGEST_INLINE = 60
_SHORTEST_SECRET = 4


class FieldDiff(NamedTuple):
    field: str
    old: str
    new: str
    restarts: bool
    certain: bool
    lines: list[str]
    """For text of several lines, and for long lists and mappings: the changed lines, with context."""


class Differ:
    def __init__(self, report: Report) -> None:
        self._report = report

    def of(self, step: Step) -> list[FieldDiff]:
        if step.before is None or step.after is None or step.action is Action.UNCHANGED:
            return []
        hidden_keys = {*confidential_keys(step.before), *confidential_keys(step.after)}
        before, after = (content_of(with_hidden(body)) for body in (step.before, step.after))
        diffs = []
        for path, old, new in changes(before, after):
            certain = Change(path, _revealed(old), _revealed(new)).certain
            if step.id.group_kind in HOLDERS_OF_VALUES and self._feeds_a_secret(path, [old, new]):
                old, new = (None if one is None else Hidden(one) for one in (old, new))
            diffs.append(
                FieldDiff(
                    format_path(tuple(HIDDEN if part in hidden_keys else part for part in path)),
                    *where_they_differ(as_text(old), as_text(new)),
                    step.restarts and certain and path[:2] == TEMPLATE,
                    certain,
                    changed_lines(_lines(old), _lines(new)) if _needs_lines(old, new) else [],
                )
            )
        return diffs

    def _feeds_a_secret(self, path: FieldPath, values: list[Any]) -> bool:
        """A chart may make a Secret of any value, whatever its name."""
        texts = (text for text in texts_in(values) if len(text) >= _SHORTEST_SECRET)
        return path[0] == "spec" and any(
            text in self._all_secrets or ("\n" in text and any(map(text.__contains__, self._secrets)))
            for text in texts
        )

    @cached_property
    def _secrets(self) -> set[str]:
        steps = (step for result in self._report.results for step in result.rehearsal.steps_of(SECRET))
        bodies = (body for step in steps for body in (step.before, step.after) if body)
        values = [one for body in bodies for at, one in confidential_values(body).items() if at[0] == "data"]
        return {text for text in texts_in(values) if len(text) >= _SHORTEST_SECRET}

    @cached_property
    def _all_secrets(self) -> str:
        return "\0".join(self._secrets)


def changed_steps(report: Report) -> list[tuple[TargetResult, list[Step]]]:
    """The targets that change. Those that refuse, delete or restart something come first."""
    changed = [(r, [step for step in r.rehearsal.steps if step.action in MARKS]) for r in report.results]
    return sorted((pair for pair in changed if pair[1]), key=lambda pair: min(map(urgency, pair[1])))


def urgency(step: Step) -> int:
    """The lower, the sooner a reviewer should see it."""
    return (step.action is Action.REJECT, step.action is Action.DELETE, step.restarts, True).index(True)


def step_title(step: Step) -> str:
    notes = (step.action, step.recreated_after and "recreated", step.hook and f"{step.hook} hook", step.stage)
    return f"{step.id}  ({', '.join(map(str, filter(None, notes)))})"


def remarks(diff: FieldDiff) -> str:
    return "  [restarts pods]" if diff.restarts else "" if diff.certain else "  (may be equal)"


def _revealed(value: Any) -> Any:
    return value.value if isinstance(value, Hidden) else value


def _needs_lines(*values: Any) -> bool:
    if any(isinstance(value, Hidden) for value in values):
        return False
    return any(
        "\n" in value.strip()
        if isinstance(value, str)
        else isinstance(value, dict | list) and len(as_text(value)) > _LONGEST_INLINE
        for value in values
    )


def _lines(value: Any) -> list[str]:
    if isinstance(value, dict | list):
        return list(yaml_lines(_printable(value)))
    return value.split("\n") if isinstance(value, str) else [] if value is None else [as_text(value)]


def _printable(value: Any) -> Any:
    if isinstance(value, dict):
        return {key: _printable(item) for key, item in value.items()}
    if isinstance(value, list):
        return list(map(_printable, value))
    return HIDDEN if isinstance(value, Hidden) else value
