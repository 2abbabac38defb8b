"""What one invocation is to rehearse: the config file, and the settings given on top of it."""

from collections.abc import Collection, Sequence
from pathlib import Path
from typing import Any, NamedTuple

from kube_rehearse.config.baseline import read_baseline
from kube_rehearse.config.document import did_you_mean
from kube_rehearse.config.file import CONFIG_NAME, Config
from kube_rehearse.config.settings import overridden
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.policy import Policy
from kube_rehearse.model.targets import Target

NOTHING_TO_REHEARSE = (
    "there is nothing to rehearse: give -f, -k or --chart, or run "
    f"`kubectl rehearse init` to write {CONFIG_NAME}"
)
_ONLY_TARGETS = "this command does not follow clusters: give -f, -k or --chart, or configure a target"


class Job(NamedTuple):
    targets: list[Target]
    unreported: frozenset[str] = frozenset()
    """Those that were not asked for, and that others come after."""
    clusters: tuple[Target, ...] = ()
    """To be followed. One without a name stands for its roots, or else for all that are found."""
    selected: tuple[str, ...] = ()
    """The clusters or applications that were asked for; all of them if empty."""
    default_base: str | None = None
    tracked_only: bool = False
    """Files that git does not track declare no cluster and count as no change."""

    @property
    def asked(self) -> list[Target]:
        return [target for target in self.targets if target.name not in self.unreported]


def job_of(
    config: Config,
    settings: dict[str, Any],
    names: Sequence[str] = (),
    default_base: str | None = None,
    *,
    may_follow: bool = False,
) -> Job:
    """With input among the settings, that one apply. Otherwise the named targets and clusters, or all."""
    direct = _with_default_base(overridden(Target(), settings), default_base)
    if direct.input.is_given and direct.input.roots:
        raise CannotRunError(
            "--root follows a repository, and -f, -k and --chart name one apply; give only one"
        )
    if direct.input.is_given and not names:
        return Job([direct], default_base=default_base)
    if may_follow and (direct.input.roots or not (config.targets or config.clusters)):
        return Job([], clusters=(direct,), selected=tuple(names), default_base=default_base)
    if not (config.targets or (may_follow and config.clusters)):
        raise CannotRunError(_ONLY_TARGETS if config.clusters or direct.input.roots else NOTHING_TO_REHEARSE)
    selected = tuple(name for name in names if name not in config.targets)
    for name in selected:
        if not (may_follow and any(f"{name}/".startswith(f"{one}/") for one in config.clusters)):
            advice = did_you_mean(name, [*config.targets, *config.clusters])
            raise CannotRunError(f"{config.file} has no target {name!r}{advice}")
    followed = config.clusters.values() if may_follow and (selected or not names) else ()
    clusters = tuple(_with_default_base(overridden(one, settings), default_base) for one in followed)
    asked = set(names).difference(selected) if names else set(config.targets)
    needed = set(asked)
    for name, target in reversed(config.targets.items()):
        needed.update(target.after if name in needed else ())
    targets = [overridden(target, settings) for name, target in config.targets.items() if name in needed]
    targets = [_with_default_base(target, default_base) for target in targets]
    return Job(targets, frozenset(needed - asked), clusters, selected, default_base)


def policy_of(config: Config, job: Job, rule_ids: Collection[str], baseline: str | None) -> Policy:
    for rule, place in config.severity_locations.items():
        if rule not in rule_ids:
            advice = did_you_mean(rule, rule_ids)
            raise CannotRunError(
                f"{place.file}:{place.line}:{place.column}: there is no rule {rule!r}{advice}"
            )
    reported = {target.name for target in job.asked}
    return Policy(
        config.severities,
        config.ignores,
        read_baseline(baseline) if baseline else (),
        str(Path(baseline).parent) if baseline else ".",
        whole=reported == set(config.targets)
        and not job.selected
        and len(job.clusters) >= len(config.clusters),
    )


def _with_default_base(target: Target, base: str | None) -> Target:
    state = target.state
    chosen = (
        state.snapshot or state.base or state.offline or dict(state.connection).keys() - {"request-timeout"}
    )
    return target if chosen or base is None else target._replace(state=state._replace(base=base))
