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


class Job(NamedTuple):
    targets: list[Target]
    unreported: frozenset[str] = frozenset()
    """Those that were not asked for, and that others come after."""

    @property
    def asked(self) -> list[Target]:
        return [target for target in self.targets if target.name not in self.unreported]


def job_of(
    config: Config, settings: dict[str, Any], names: Sequence[str] = (), default_base: str | None = None
) -> Job:
    """With input among the settings, that one apply. Otherwise the named targets, or all of them."""
    direct = overridden(Target(), settings)
    if direct.input.is_given and not names:
        return Job([_with_default_base(direct, default_base)])
    if not config.targets:
        raise CannotRunError(
            "there is nothing to rehearse: give -f, -k or --chart, or run "
            f"`kubectl rehearse init` to write {CONFIG_NAME}"
        )
    for name in names:
        if name not in config.targets:
            raise CannotRunError(f"{config.file} has no target {name!r}{did_you_mean(name, config.targets)}")
    asked = set(names or config.targets)
    needed = set(asked)
    for name, target in reversed(config.targets.items()):
        needed.update(target.after if name in needed else ())
    targets = [overridden(target, settings) for name, target in config.targets.items() if name in needed]
    return Job([_with_default_base(target, default_base) for target in targets], frozenset(needed - asked))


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
        whole=reported == set(config.targets),
    )


def _with_default_base(target: Target, base: str | None) -> Target:
    state = target.state
    chosen = (
        state.snapshot or state.base or state.offline or dict(state.connection).keys() - {"request-timeout"}
    )
    return target if chosen or base is None else target._replace(state=state._replace(base=base))
