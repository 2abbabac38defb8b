"""Copies out of a conda environment only what the program uses."""

import json
import shutil
from pathlib import Path
from typing import Any

_UNUSED_PACKAGES = (
    *("__pycache__", "config-3*", "curses", "dbm", "ensurepip", "idlelib", "lib-dynload", "pydoc_data"),
    *("site-packages", "sqlite3", "test", "tkinter", "turtledemo", "venv"),
)
# kubectl makes every connection, so the archive carries no OpenSSL to keep patched.
_UNUSED_EXTENSIONS = (
    *("_ctypes", "_curses", "_hashlib", "_sqlite3", "_ssl", "_test", "_tkinter", "_xx", "readline", "xx"),
)


def copy_interpreter(environment: Path, version: str, python: Path) -> list[Path]:
    """With no links, which krew does not unpack. Returns the binaries that were taken."""
    standard = Path("lib", f"python{version}")
    shutil.copytree(
        environment / standard, python / standard, ignore=shutil.ignore_patterns(*_UNUSED_PACKAGES)
    )
    extensions = (environment / standard / "lib-dynload").iterdir()
    binaries = [environment / "bin/python3"]
    binaries += [path for path in extensions if not path.name.startswith(_UNUSED_EXTENSIONS)]
    binaries += _libraries_of(binaries, environment / "lib")
    for binary in binaries:
        copy = python / binary.relative_to(environment)
        copy.parent.mkdir(parents=True, exist_ok=True)
        shutil.copy(binary, copy)
    return binaries


def _libraries_of(binaries: list[Path], folder: Path) -> list[Path]:
    """A binary holds the name of each library that it loads, in ELF and Mach-O alike."""
    unused = {*folder.glob("lib*.so.*"), *folder.glob("lib*.dylib")}
    # The interpreter is linked statically, and names this one only as its own.
    unused -= set(folder.glob("libpython*"))
    used, unread = [], list(binaries)
    while unread:
        content = unread.pop().read_bytes()
        named = sorted(path for path in unused if path.name.encode() + b"\0" in content)
        unused.difference_update(named)
        used += named
        unread += named
    return used


def copy_licences(environment: Path, binaries: list[Path], folder: Path) -> None:
    """Those of the conda packages that the binaries come from. A wheel keeps its own."""
    taken = {str(binary.relative_to(environment)) for binary in binaries}
    for record in environment.glob("conda-meta/*.json"):
        package = json.loads(record.read_bytes())
        if taken.intersection(package["files"]):
            shutil.copytree(Path(package["extracted_package_dir"], "info/licenses"), folder / package["name"])


def trim_schemas(site_packages: Path) -> None:
    """Of kubernetes-validate, one file per version is read, and none of its descriptions."""
    folder = site_packages / "kubernetes_validate/kubernetes-json-schema"
    kept = {
        path: json.dumps(json.loads(path.read_bytes(), object_hook=_undescribed), separators=(",", ":"))
        for path in folder.glob("v*-local/_definitions.json")
    }
    shutil.rmtree(folder)
    for path, text in kept.items():
        path.parent.mkdir(parents=True)
        path.write_text(text, encoding="utf-8")


def _undescribed(node: dict[str, Any]) -> dict[str, Any]:
    """A field that is named `description` has a schema for its value, and stays."""
    return {key: value for key, value in node.items() if key != "description" or not isinstance(value, str)}


def trim_cel_extensions(site_packages: Path) -> None:
    """Each takes several megabytes, so those that the program does not name are left out."""
    source = "".join(path.read_text("utf-8") for path in (site_packages / "kube_rehearse").rglob("*.py"))
    for path in site_packages.glob("cel_expr_python/ext/ext_*"):
        if path.name.partition(".")[0] not in source:
            path.unlink()
