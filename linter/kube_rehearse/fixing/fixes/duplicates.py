"""Drops an identical copy of an object, and turns a differing one into a kustomize patch."""

import os
import re
import shlex
from collections.abc import Iterator
from pathlib import Path

from kube_rehearse.fixing.edits import Edit, Put, Remove, edits_between, exactly
from kube_rehearse.fixing.proposals import Case, NewKustomization, Proposal
from kube_rehearse.fixing.text.spelling import block_lines
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.sources import Manifest
from kube_rehearse.model.values import Json, dig, dig_map, without

_NOT_IN_A_FILE_NAME = re.compile(r"[^a-z0-9.-]")


def keep_one_definition(case: Case) -> Iterator[Proposal]:
    copies = _copies(case)
    if len(copies) < 2:
        return
    if not _differ(copies):
        overruled = any(_differ([copies[0], copy]) for copy in copies[1:])
        caution = "a definition that differs, and that the last one overrules, goes too" if overruled else ""
        yield Proposal(case.finding, "drop the identical copy", _dropping(copies[1:]), caution)
        return
    # A kustomization builds only once no duplicate is left, so one proposal covers them all.
    if case.memo.setdefault(_as_patches, case.finding) is case.finding:
        alike = (case._replace(finding=one) for one in case.reported if one.rule == case.finding.rule)
        yield _as_patches(case, list(filter(_differ, map(_copies, alike))))


def _copies(case: Case) -> list[Manifest]:
    """In the order of the apply."""
    return list(dict.fromkeys(manifest for step, manifest in case.steps if not step.hook))


def _stated(manifest: Manifest) -> Json:
    """Each copy is in the same namespace, whether it says so or not."""
    return {**manifest.body, "metadata": without(dig_map(manifest.body, "metadata"), "namespace")}


def _differ(copies: list[Manifest]) -> bool:
    """Whether the one that wins is unlike the first."""
    return bool(copies) and exactly(_stated(copies[0])) != exactly(_stated(copies[-1]))


def _dropping(manifests: list[Manifest]) -> dict[Manifest, list[Edit]]:
    return {manifest: [Remove(())] for manifest in manifests}


def _as_patches(case: Case, groups: list[list[Manifest]]) -> Proposal:
    summary = "turn the later definition into a kustomize patch"
    if len(groups) > 1:
        summary += f", and those of {len(groups) - 1} more"
    dropped = _dropping([copy for copies in groups for copy in copies[1:]])
    if not case.rehearsal.options.profile.is_kubectl or case.input.kustomize:
        obstacle = "a kustomization is written only in place of `kubectl apply -f`; keep one definition"
        return Proposal(case.finding, summary, dropped, obstacle=obstacle)
    kustomization = _kustomization(case, groups, dropped)
    folder = os.path.relpath(kustomization.folder)
    folder = shlex.quote(folder if folder.startswith(".") else f"./{folder}")
    caution = f"from then on, apply with `-k {folder}`: `-f` would apply the first definition alone"
    return Proposal(case.finding, summary, dropped, caution, kustomization=kustomization)


def _kustomization(
    case: Case, groups: list[list[Manifest]], dropped: dict[Manifest, list[Edit]]
) -> NewKustomization:
    kept = (one.origin.file for one in case.rehearsal.input.manifests if one not in dropped)
    resources = list(dict.fromkeys(Path(file).resolve() for file in dict.fromkeys(kept)))
    folder = Path(os.path.commonpath([file.parent for file in resources]))
    # `-f FOLDER` takes every .yaml file for a manifest, so there the new files do without that ending.
    is_scanned = not all(Path(argument).is_file() for argument in case.input.files)
    files, patches, builds = {}, [], {}
    for first, *_, last in groups:
        _, kind, namespace, name = id_of(first.body)
        where = {"namespace": namespace} if namespace else {}
        stem = _NOT_IN_A_FILE_NAME.sub("-", "-".join((kind, *where.values(), name)).lower())[:200]
        file = f"{stem}.patch" if is_scanned else f"{stem}.patch.yaml"
        edits = edits_between(_stated(first), _stated(last))
        files[folder / file] = _yaml([_operation(edit, first.body) for edit in edits])
        patches.append({"path": file, "target": {"kind": kind, "name": name, **where}})
        builds[first] = {**last.body, "metadata": {**_stated(last)["metadata"], **where}}
    files[folder / ("Kustomization" if is_scanned else "kustomization.yaml")] = _yaml(
        {
            "apiVersion": "kustomize.config.k8s.io/v1beta1",
            "kind": "Kustomization",
            "resources": [file.relative_to(folder).as_posix() for file in resources],
            "patches": patches,
        }
    )
    return NewKustomization(str(folder), files, builds)


def _operation(edit: Put | Remove, body: Json) -> Json:
    """A JSON patch is exact for every kind, which a merge patch is not."""
    pointer = "".join("/" + str(part).replace("~", "~0").replace("/", "~1") for part in edit.path)
    if isinstance(edit, Remove):
        return {"op": "remove", "path": pointer}
    is_new = dig(body, *edit.path) is None and isinstance(edit.path[-1], str)
    return {"op": "add" if is_new else "replace", "path": pointer, "value": edit.value}


def _yaml(value: object) -> bytes:
    return "".join(f"{line}\n" for line in block_lines(value)).encode()
