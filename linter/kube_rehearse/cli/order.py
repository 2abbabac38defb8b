"""`kubectl rehearse order`"""

from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Annotated, Any

import typer

from kube_rehearse.cli.options import JOB_FLAGS, Given, takes
from kube_rehearse.engine.job import Job
from kube_rehearse.engine.run import rehearse_target
from kube_rehearse.model.display import count
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.objects import id_of
from kube_rehearse.model.rehearsal import Rehearsal
from kube_rehearse.model.values import Placeholder, Unknown
from kube_rehearse.progress import progress_line
from kube_rehearse.reports.common.escaping import printable
from kube_rehearse.staging import views
from kube_rehearse.staging.folder import SCRIPT, clear_folder, is_ours, write_folder
from kube_rehearse.staging.graph import TrueCycleError
from kube_rehearse.staging.plan import Plan, plan_stages


@takes(*JOB_FLAGS)
def order(
    given: Given,
    out: Annotated[str, typer.Option(metavar="DIR", help="Write the stage files and apply.sh here.")],
) -> None:
    """Divide an apply that races into stages, with a script that waits between them."""
    folder = Path(out)
    try:
        with progress_line():
            rehearsal = _rehearse(given.job()[1])
            _check_input(rehearsal)
            plan = plan_stages(rehearsal)
    except TrueCycleError as error:
        clear_folder(folder)
        _print(views.cycle(error.edges, rehearsal.cluster_flags))
        raise typer.Exit(1) from None
    write_folder(folder, plan, [_from_any_folder(flag) for flag in rehearsal.cluster_flags])
    _print(_report(plan, rehearsal, folder))
    raise typer.Exit(int(plan.rehearsal.fails))


def _rehearse(job: Job) -> Rehearsal:
    asked = job.asked
    if len(asked) > 1:
        raise CannotRunError("order divides one apply: choose it with --target")
    if not (profile := asked[0].apply.profile).is_kubectl:
        raise CannotRunError(
            f"the stages are applied by kubectl, behind the back of {profile.name}. "
            "To see them and their Argo CD waves, give the rendered manifests with -f and no --applier"
        )
    earlier: dict[str, Rehearsal] = {}
    for target in job.targets[:-1]:
        earlier[target.name or ""] = rehearse_target(target, dict(earlier))
    return rehearse_target(asked[0], earlier)


def _check_input(rehearsal: Rehearsal) -> None:
    """The stages must hold all that the input means, and be no part of it."""
    if problem := rehearsal.input.first_error:
        raise CannotRunError(str(problem))
    for file in dict.fromkeys(manifest.origin.file for manifest in rehearsal.input.manifests):
        if is_ours(Path(file)):
            raise CannotRunError(
                f"the input holds {file}, a stage of an earlier run; keep --out outside the input"
            )
    for manifest in rehearsal.input.manifests:
        if _is_encrypted(manifest.body):
            raise CannotRunError(
                f"{manifest.origin.file}: {id_of(manifest.body)} is encrypted, and a stage would apply it "
                "as it is; give the decrypted manifests"
            )


def _is_encrypted(value: Any) -> bool:
    if isinstance(value, dict | list):
        return any(map(_is_encrypted, value.values() if isinstance(value, dict) else value))
    return isinstance(value, Unknown) and not isinstance(value, Placeholder)


def _from_any_folder(flag: str) -> str:
    name, _, value = flag.partition("=")
    return f"{name}={Path(value).absolute()}" if name == "--kubeconfig" else flag


def _report(plan: Plan, rehearsal: Rehearsal, folder: Path) -> Iterator[str]:
    stages = count(len(plan.stages), "stage")
    yield f"Wrote {folder / SCRIPT} with {stages}, rehearsed against {rehearsal.before.label}."
    for view in (views.summary, views.mermaid, views.waves):
        yield ""
        yield from view(plan)
    if rehearsal.options.prune:
        yield ""
        yield "The stages do not prune. Run your own apply, with --prune, after them."
    if plan.refusals:
        yield ""
        yield "No order cures these; `kubectl rehearse check` has their remedies:"
        yield from views.remaining_refusals(plan)


def _print(lines: Iterable[str]) -> None:
    print(*map(printable, lines), sep="\n")
