"""The shell script that applies the stages."""

import shlex
from collections.abc import Iterator, Sequence

from kube_rehearse.model.commands import kubectl, kubectl_in
from kube_rehearse.model.objects import ObjectId, id_of
from kube_rehearse.model.selectors import format_selector
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import dig, dig_map
from kube_rehearse.staging.graph import Node, Until
from kube_rehearse.staging.plan import Plan, Stage

_START = """\
# Applies the stages in order, and stops at the first failure. Each wait gives up after TIMEOUT seconds.
set -eu
here=$(dirname -- "$0")
timeout=${TIMEOUT:-300}
"""
_WAITING = """
patiently() {
  deadline=$(($(date +%s) + timeout))
  until "$@"; do
    [ "$(date +%s)" -lt "$deadline" ] || return 1
    sleep 1
  done
}

# Endpoints and discovery lag behind what kubectl can wait for, and a dry run shows when they have caught up.
server_is_ready_for() {
  case $(apply "$1" --dry-run=server 2>&1 >/dev/null) in
    *'failed calling webhook'* | *'conversion webhook for'* | *'no matches for kind'*) return 1 ;;
  esac
}
"""
_TIMEOUT = '--timeout="${timeout}s"'


def script_for(plan: Plan, cluster_flags: Sequence[str]) -> str:
    lines = [_START]
    if cluster_flags:
        lines += [f'kubectl() {{ command kubectl {shlex.join(cluster_flags)} "$@"; }}']
    # Through stdin, as --filename would split the folder's path at a comma.
    apply = shlex.join(["kubectl", "apply", *_flags(plan.rehearsal.options), "--filename=-"])
    lines += [f'apply() {{ stage=$1; shift; {apply} "$@" <"$here/$stage"; }}']
    lines += [_WAITING.rstrip()] if len(plan.stages) > 1 else []
    for stage in plan.stages:
        lines += ["", *_waits_before(stage, plan), f"apply {stage.file}"]
    return "\n".join(lines) + "\n"


def _flags(options: ApplyOptions) -> list[str]:
    flags = {
        "--server-side": options.profile.server_side,
        f"--namespace={options.namespace}": options.namespace,
        f"--field-manager={options.field_manager}": options.field_manager,
        "--force-conflicts": options.force_conflicts,
        "--force": options.force,
        "--overwrite=false": not options.overwrite,
        f"--validate={options.validate}": options.validate != "strict",
    }
    return [flag for flag, is_given in flags.items() if is_given]


def _waits_before(stage: Stage, plan: Plan) -> Iterator[str]:
    for node, until in stage.waits.items():
        if until is Until.ESTABLISHED:
            # kubectl wait fails outright on a CRD that has no conditions yet.
            yield f"patiently {kubectl('wait', node.id, '--for=condition=Established')} {_TIMEOUT}"
        elif until is Until.ROLLED_OUT:
            yield f"{_until_rolled_out(node, plan)} {_TIMEOUT}"
    if Until.REGISTERED in stage.waits.values():
        yield "sleep 2  # nothing shows when a webhook configuration has taken effect"
    if stage is not plan.stages[0]:
        yield f"patiently server_is_ready_for {stage.file} || true  # the apply then says what is wrong"


def _until_rolled_out(node: Node, plan: Plan) -> str:
    workload, key = plan.rehearsal.after.get(node.id), _as_kubectl_finds(node, plan)
    if dig(workload, "spec", "updateStrategy", "type") != "OnDelete":
        return kubectl("rollout status", key)
    # Such a workload has no rollout to wait for.
    selector = f"--selector={format_selector(dig_map(workload, 'spec', 'selector'))}"
    return f"patiently {kubectl_in(key.namespace, 'wait', 'pods', selector, '--for=condition=Ready')}"


def _as_kubectl_finds(node: Node, plan: Plan) -> ObjectId:
    """An object that names no namespace goes to that of the context in which the script runs."""
    body = next(stage.objects[node][-1].body for stage in plan.stages if node in stage.objects)
    return node.id._replace(namespace=id_of(body).namespace or plan.rehearsal.options.namespace)
