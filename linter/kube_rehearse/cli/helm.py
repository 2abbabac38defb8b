"""`kubectl rehearse helm`"""

import os
import re
import subprocess
from typing import Annotated, Any

import typer

from kube_rehearse.cli.check import check
from kube_rehearse.cli.deploy_line.helm_flags import (
    DOWNLOAD_FLAGS,
    ENVIRONMENT,
    HELM,
    NO_VALUE,
    ONLY_FOR,
    ONLY_IN_HELM_4,
)
from kube_rehearse.cli.deploy_line.table import REHEARSAL_FLAGS, for_check, split_at_commas
from kube_rehearse.cli.options import Flag, Given, takes
from kube_rehearse.cli.pflag import BOOLEANS
from kube_rehearse.model.appliers import HELM3, HELM4
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.remote.helm import helm_program

_WAIT_STRATEGIES = {"watcher": True, "legacy": True, "hookOnly": False}
_SERVER_SIDE: dict[str, dict[str, Any]] = {
    "install": BOOLEANS | {NO_VALUE: True},
    "upgrade": {"true": True, "false": False, "auto": None},
}
_RECORD_LABELS = ("name", "owner", "status", "version", "createdAt", "modifiedAt")
_APPLIER_FLAG = Flag("applier", "--applier", str, "helm3 or helm4; by default, as your helm is.", "NAME")


@takes(*HELM.flags, _APPLIER_FLAG, *REHEARSAL_FLAGS)
def helm(
    given: Given, words: Annotated[list[str], typer.Argument(metavar="install|upgrade RELEASE CHART")]
) -> None:
    """Rehearse a `helm install` or `helm upgrade` command line, with its own flags. Nothing is deployed."""
    HELM.refuse(given)
    verb, *arguments = words
    if verb not in ONLY_FOR:
        raise CannotRunError(f"helm {verb} cannot be rehearsed; helm install and helm upgrade can")
    if len(arguments) != 2:
        raise CannotRunError(
            f"helm {verb} takes a release's name and a chart, and was given {len(arguments)}"
        )
    values = _from_environment() | given.values
    applier = values.get("applier") or _installed_helm()
    if applier not in (HELM3.name, HELM4.name):
        raise CannotRunError("--applier must be helm3 or helm4")
    is_helm_4 = applier == HELM4.name
    _refuse_misplaced_flags(given, verb, is_helm_4)
    command = verb + " --install" * values.get("install", False) + " --replace" * values.get("replace", False)
    settings = {
        "applier": applier,
        "release": arguments[0],
        "chart": arguments[1],
        "helm_command": command,
        "values": split_at_commas(values.get("values", ())),
        "atomic": values.get("atomic") or values.get("rollback_on_failure"),
        "force": values.get("force") or values.get("force_replace"),
        "wait": _choice("--wait", values.get("wait"), BOOLEANS | (_WAIT_STRATEGIES if is_helm_4 else {})),
        "helm_server_side": _choice("--server-side", values.get("helm_server_side"), _SERVER_SIDE[verb]),
    }
    if is_helm_4 and settings["force"] and values.get("force_conflicts"):
        raise CannotRunError(
            "Helm would refuse these flags: --force-conflicts cannot be used with --force-replace"
        )
    if taken := [key for key in _RECORD_LABELS if re.search(rf"(^|,){key}=", values.get("_labels", ""))]:
        raise CannotRunError(f"Helm would refuse --labels: it sets the label {taken[0]} itself")
    check(for_check(values | settings))


def _installed_helm() -> str:
    done = subprocess.run([helm_program(), "version", "--short"], capture_output=True, text=True)
    if not (major := re.search(r"\bv([34])\.", done.stdout)):
        raise CannotRunError(
            "`helm version` names neither Helm 3 nor 4; choose with --applier helm3 or helm4"
        )
    return f"helm{major[1]}"


def _from_environment() -> dict[str, Any]:
    """As in Helm, a value that cannot be read counts as not set."""
    values: dict[str, Any] = {}
    for flag in HELM.replayed:
        text = os.environ.get(ENVIRONMENT.get(flag.field, ""), "")
        readings = {str: text, bool: BOOLEANS.get(text), int: int(text) if text.isdecimal() else None}
        if text and (value := readings.get(flag.type, split_at_commas([text]))) is not None:
            values[flag.field] = value
    return values


def _refuse_misplaced_flags(given: Given, verb: str, is_helm_4: bool) -> None:
    for flag in (flag for flag in HELM.flags if flag.field in given.values):
        if any(flag.name in names for other, names in ONLY_FOR.items() if other != verb):
            raise CannotRunError(f"helm {verb} has no flag {flag.name}")
        if flag.name in ONLY_IN_HELM_4 and not is_helm_4:
            raise CannotRunError(
                f"Helm 3 has no flag {flag.name}; if Helm 4 deploys this, add --applier helm4"
            )
        if flag in DOWNLOAD_FLAGS and given.values.get("allow_remote"):
            raise CannotRunError(
                f"{flag.name} cannot be used with --allow-remote: downloads take their settings from "
                "`helm repo add`, `helm registry login` and Helm's environment variables"
            )


def _choice(flag: str, text: str | None, choices: dict[str, Any]) -> Any:
    if text is not None and text not in choices:
        words = (word for word in choices if word not in (*BOOLEANS, NO_VALUE))
        raise CannotRunError(f"{flag} must be one of {', '.join(['true', 'false', *words])}, not {text}")
    return choices.get(text or "")
