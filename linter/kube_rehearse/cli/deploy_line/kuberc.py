"""The default flags that the user's kuberc file gives to kubectl's commands."""

import os
from pathlib import Path
from typing import Any

from kube_rehearse.cli.notes import print_note
from kube_rehearse.manifests.text import parse_documents
from kube_rehearse.model.errors import CannotRunError
from kube_rehearse.model.values import dig_maps, dig_text

# By the file's API version: the key of the list of commands, and that of each one's list of flags.
_KEYS = {
    "kubectl.config.k8s.io/v1beta1": ("defaults", "options"),
    "kubectl.config.k8s.io/v1alpha1": ("overrides", "flags"),
}


def with_defaults(command: str, values: dict[str, Any]) -> dict[str, Any]:
    """The flags that were given, by field, and the defaults of those that were not."""
    file = _find(values.get("kuberc"))
    defaults = _read(file, command) if file else {}
    if not defaults:
        return values
    from kube_rehearse.cli.deploy_line.kubectl_flags import APPLY, DIFF
    from kube_rehearse.cli.options import Given
    from kube_rehearse.cli.pflag import BOOLEANS

    table = DIFF if command == "diff" else APPLY
    flags, added = {flag.name: flag for flag in table.flags}, dict[str, Any]()
    for name, text in defaults.items():
        flag = flags.get(name)
        if flag is None or (flag.type is bool and text not in BOOLEANS):
            raise CannotRunError(f"{file}: kubectl {command} would refuse the default {name}={text}")
        if flag.field not in values and flag not in table.no_bearing:
            added[flag.field] = BOOLEANS[text] if flag.type is bool else text if flag.type is str else (text,)
    table.refuse(Given(added))
    if names := [name for name, flag in flags.items() if flag.field in added]:
        print_note(f"{file} sets {', '.join(names)} for kubectl {command}; KUBERC=off leaves it out")
    return added | values


def _find(given: str | None) -> str | None:
    named = given or os.environ.get("KUBERC")
    if named == "off" or os.environ.get("KUBECTL_KUBERC") == "false":
        return None
    usual = os.path.expanduser("~/.kube/kuberc")  # noqa: PTH111 (Path.home() raises where there is none)
    return named or (usual if os.access(usual, os.F_OK) else None)


def _read(file: str, command: str) -> dict[str, str]:
    """kubectl takes the first document whose version it knows."""
    for preference in parse_documents(Path(file).read_bytes(), file):
        if keys := _KEYS.get(dig_text(preference, "apiVersion")):
            return {
                f"--{dig_text(option, 'name')}": dig_text(option, "default")
                for entry in dig_maps(preference, keys[0])
                if entry.get("command") == command
                for option in dig_maps(entry, keys[1])
            }
    return {}
