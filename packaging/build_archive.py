"""Builds this platform's archive, which has its own Python, and the krew manifest. It needs micromamba."""

import argparse
import shutil
import subprocess
import sys
import tarfile
import tempfile
from pathlib import Path

import trimming
from krew_manifest import archive_name, write_manifest

_PYTHON = "3.13"
_HERE = Path(__file__).resolve().parent
_CHECKOUT = _HERE.parent
_LAUNCHERS = {"kubectl-rehearse": "main", "kubectl_complete-rehearse": "complete"}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=Path, help="the manifest also lists other platforms' archives in it")
    folder = parser.parse_args().folder
    if not shutil.which("micromamba"):
        parser.error("micromamba is not on PATH")
    folder.mkdir(parents=True, exist_ok=True)
    archive = folder / archive_name()
    with tempfile.TemporaryDirectory(prefix="rehearse-archive-") as temporary:
        environment, tree = Path(temporary, "environment"), Path(temporary, "tree")
        _run(
            "micromamba", "create", "-qy", "-p", environment, "-c", "conda-forge", f"python={_PYTHON}", "pip"
        )
        _add_interpreter(environment, tree)
        _add_program(environment, tree)
        _compile(tree)
        _pack(tree, archive)
    print(archive, write_manifest(folder), sep="\n")


def _add_interpreter(environment: Path, tree: Path) -> None:
    """conda-forge's build finds its libraries relative to itself, so it runs from any folder."""
    binaries = trimming.copy_interpreter(environment, _PYTHON, tree / "python")
    trimming.copy_licences(environment, binaries, tree / "licenses")
    # On macOS, stripping would break the signatures.
    if sys.platform == "linux" and shutil.which("strip"):
        _run(
            "strip", "--strip-unneeded", *(tree / "python" / one.relative_to(environment) for one in binaries)
        )


def _add_program(environment: Path, tree: Path) -> None:
    site_packages = tree / f"python/lib/python{_PYTHON}/site-packages"
    flags = ["--quiet", "--no-compile", f"--constraint={_CHECKOUT / 'constraints.txt'}"]
    _run(
        environment / "bin/python3",
        "-I",
        "-m",
        "pip",
        "install",
        *flags,
        f"--target={site_packages}",
        _CHECKOUT,
    )
    # These name paths of the machine that builds.
    shutil.rmtree(site_packages / "bin")
    for record in site_packages.glob("*.dist-info/direct_url.json"):
        record.unlink()
    # It lists every file that is about to be trimmed.
    next(site_packages.glob("kubernetes_validate-*.dist-info/RECORD")).unlink()
    trimming.trim_schemas(site_packages)
    trimming.trim_cel_extensions(site_packages)
    shutil.copy(_CHECKOUT / "LICENSE", tree)
    for name, module in _LAUNCHERS.items():
        (tree / name).write_text((_HERE / "launcher.sh").read_text().replace("MODULE", module))
        (tree / name).chmod(0o755)


def _compile(tree: Path) -> None:
    """krew does not keep file times, by which ordinary bytecode would look stale on every run."""
    flags = ["-q", "-f", "--invalidation-mode=unchecked-hash", "-s", str(tree)]
    _run(tree / "python/bin/python3", "-I", "-B", "-m", "compileall", *flags, tree / "python/lib")


def _pack(tree: Path, archive: Path) -> None:
    def anonymous(member: tarfile.TarInfo) -> tarfile.TarInfo:
        member.uid, member.gid, member.uname, member.gname = 0, 0, "", ""
        return member

    # The manifest lists every archive in the folder, so half of one must never bear the name.
    with tempfile.TemporaryDirectory(dir=archive.parent) as beside:
        draft = Path(beside, archive.name)
        with tarfile.open(draft, "w:gz", compresslevel=6, dereference=True) as packed:
            for path in sorted(tree.iterdir()):
                packed.add(path, path.name, filter=anonymous)
        draft.replace(archive)


def _run(*command: str | Path) -> None:
    if status := subprocess.run(command).returncode:
        sys.exit(f"{command[0]} failed with status {status}")


if __name__ == "__main__":
    main()
