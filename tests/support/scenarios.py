"""The scenarios under fixtures/, whose README gives the format."""

from dataclasses import dataclass, field
from pathlib import Path

from ruamel.yaml import YAML

FIXTURES = Path(__file__).parents[2] / "fixtures"
REAL_APPLIERS = ("kubectl", "server-side", "helm3", "helm4", "flux")


@dataclass
class Scenario:
    folder: Path
    about: str
    applier: str = "kubectl"
    files: list = field(default_factory=lambda: ["after.yaml"])
    flags: list = field(default_factory=list)
    namespace: str | None = None
    release: str = "demo"
    setup: list = field(default_factory=list)
    backends: str | None = None
    controllers: bool = False
    state: list | None = None
    expect: list = field(default_factory=list)
    forbid: list = field(default_factory=list)
    plan: dict = field(default_factory=dict)

    def __str__(self):
        return str(self.folder.relative_to(FIXTURES))

    @property
    def backends_up(self):
        return self.backends == "up" if self.backends else bool(self.setup)

    @property
    def runs_for_real(self):
        # The flux program does not take over kubectl's fields, as its controller does.
        adopts = self.applier == "flux" and any(step.get("applier", "flux") != "flux" for step in self.setup)
        return self.applier in REAL_APPLIERS and self.state is None and not adopts

    @property
    def uses_cel(self):
        texts = b"".join(file.read_bytes() for file in self.folder.rglob("*.yaml"))
        return b"x-kubernetes-validations" in texts or b"matchConditions" in texts

    @property
    def recorded_state(self):
        if self.state is not None:
            return self.state
        dump = self.folder / "cluster.json"
        return dump_flags(dump if dump.exists() or self.setup else FIXTURES / "empty-cluster.json")

    def arguments(self, state):
        """For `kubectl rehearse`, in the scenario's folder."""
        words = ["--applier", self.applier, *state, *self.flags]
        words += ["--release", self.release] if self.applier.startswith("helm") else []
        words += ["-n", self.namespace] if self.namespace else []
        return words + [word for name in self.files for word in ("-f", name)]


def dump_flags(path):
    return ["--snapshot", str(path), "--assume-complete", "--kube-version", "1.34"]


def load_scenario(folder):
    return Scenario(Path(folder).resolve(), **YAML(typ="safe").load(Path(folder) / "scenario.yaml"))


def all_scenarios():
    return [load_scenario(path.parent) for path in sorted(FIXTURES.rglob("scenario.yaml"))]


def is_named(reported, name):
    """Whether a report's object is `Kind/name` or `Kind/namespace/name`."""
    if reported is None:
        return False
    kind, namespace, short = reported["kind"], reported["namespace"], reported["name"]
    return name in (f"{kind}/{short}", f"{kind}/{namespace}/{short}")
