"""What an apply does that a reviewer must not miss: restarts, new images and deletions."""

import re
from collections import defaultdict
from collections.abc import Callable, Iterator
from typing import NamedTuple

from kube_rehearse.model.changes import changes
from kube_rehearse.model.display import some
from kube_rehearse.model.paths import FieldPath
from kube_rehearse.model.report import Report
from kube_rehearse.model.steps import Action, Step
from kube_rehearse.model.values import Json, dig_map, dig_text
from kube_rehearse.model.workloads import containers_of, template_of
from kube_rehearse.reports.common.summary import pods_in_words, pods_of

_POD_SPECS = (("spec", "template", "spec"), ("spec", "jobTemplate", "spec", "template", "spec"), ("spec",))
_IMAGE = re.compile(r"(?P<name>[^@]*?)(?::(?P<tag>[^:/@]*))?(?:@(?P<digest>.*))?", re.DOTALL)
_DIGEST_SHOWN = len("sha256:") + 12


class Subject(NamedTuple):
    step: Step
    where: str
    """Such as " in prod". Empty where the report has only one target."""


class Effect(NamedTuple):
    """One thing that happens to one or more objects."""

    what: str
    subjects: list[Subject]

    def names(self, most: int, name: Callable[[object], str] = str, words: Callable[[str], str] = str) -> str:
        """The first few objects. `name` and `words` mark up an object's name and where it is."""
        if len({one.where for one in self.subjects}) == 1:
            return some((name(one.step.id) for one in self.subjects), most) + words(self.subjects[0].where)
        return some((name(one.step.id) + words(one.where) for one in self.subjects), most)


def restarts(report: Report) -> list[Effect]:
    """By the fields of the pod template that change."""
    found = defaultdict(list)
    for subject in _subjects(report):
        if subject.step.restarts:
            found[some(dict.fromkeys(_changed_in_template(subject.step)))].append(subject)
    return [
        Effect(f"{why} changed ({pods_in_words([pods_of(one.step) for one in subjects])})", subjects)
        for why, subjects in found.items()
    ]


def new_images(report: Report) -> list[Effect]:
    found = defaultdict(list)
    for subject in _subjects(report):
        step = subject.step
        if step.action is Action.UPDATE and step.before and step.after:
            old, new = _images(step.before), _images(step.after)
            moves = (_move(old[name], new[name]) for name in new if old.get(name, new[name]) != new[name])
            for move in dict.fromkeys(moves):
                found[move].append(subject)
    return [Effect(*item) for item in found.items()]


def deletions(report: Report) -> list[Effect]:
    found = defaultdict(list)
    for subject in _subjects(report):
        if subject.step.action is Action.DELETE:
            found[subject.step.why].append(subject)
        elif subject.step.recreated_after:
            found["deleted and created again"].append(subject)
    return [Effect(*item) for item in found.items()]


def where(target: str | None) -> str:
    """A followed application is CLUSTER/KIND/NAMESPACE/NAME, and its cluster is enough to place an object."""
    return f" in {target.rsplit('/', 3)[0] if target.count('/') >= 3 else target}" if target else ""


def _subjects(report: Report) -> Iterator[Subject]:
    """The steps that change or delete an object which exists."""
    unchanged, deleted = Action.UNCHANGED, Action.DELETE
    for result in report.results:
        place = where(result.name if len(report.results) > 1 else None)
        for step in result.rehearsal.steps:
            if step.action is not unchanged and (step.before or step.action is deleted):
                yield Subject(step, place)


def _changed_in_template(step: Step) -> Iterator[str]:
    before, after = template_of(step.before), template_of(step.after)
    names = [
        _field_name(change.path, before if change.new is None else after)
        for change in changes(before, after)
        if change.certain
    ]
    return iter(sorted(names, key=lambda name: name != "image") or ["the pod template"])


def _field_name(path: FieldPath, template: Json) -> str:
    match path:
        case ("metadata", "labels" | "annotations" as kind, key):
            return f"{kind[:-1]} {key}"
        case ("spec", "containers" | "initContainers", _, "env", int(), *_):
            return f"env {dig_text(template, *path[:5], 'name')}".strip()
        case ("spec", "containers" | "initContainers", _, field, *_) | (_, field, *_):
            return str(field)
    return "the pod template"


def _images(body: Json) -> dict[str, str]:
    """By the name of the container."""
    containers = next(filter(None, (containers_of(dig_map(body, *path)) for path in _POD_SPECS)), [])
    return {dig_text(one, "name"): dig_text(one, "image") for one in containers}


def _move(old: str, new: str) -> str:
    """Such as `nginx:1.27 -> 1.28`. A digest is shown only if nothing else differs."""
    before, after = _IMAGE.fullmatch(old), _IMAGE.fullmatch(new)
    assert before and after
    if before["name"] != after["name"]:
        return f"{old.partition('@')[0]} -> {new.partition('@')[0]}"
    if before["tag"] != after["tag"]:
        return f"{after['name']}:{before['tag'] or 'latest'} -> {after['tag'] or 'latest'}"
    digests = ((one["digest"] or "no digest")[:_DIGEST_SHOWN] for one in (before, after))
    return f"{new.partition('@')[0]} {' -> '.join(digests)}"
