"""One description of an application, whichever controller runs it, and what it is worked out from."""

from collections.abc import Callable
from dataclasses import dataclass, field
from pathlib import Path

from kube_rehearse.following.declarations import Declaration
from kube_rehearse.following.repositories import Repositories
from kube_rehearse.following.trees import Tree
from kube_rehearse.model.objects import GroupKind, ObjectId, id_of
from kube_rehearse.model.sources import Input, Manifest
from kube_rehearse.model.state import ClusterState
from kube_rehearse.model.targets import ApplyOptions
from kube_rehearse.model.values import Json, dig
from kube_rehearse.remote.store import ChartReference, Store

CLUSTER_SECRETS = ("argocd.argoproj.io", "cluster")
"""As a kind: whatever registers a cluster with Argo CD."""

Question = ObjectId | GroupKind
"""One object, or all of a kind."""


@dataclass(eq=False)
class Surroundings:
    """What one application is described from. It notes what was asked, which shows what can affect it."""

    repositories: Repositories
    answer: Callable[[Question], list[Manifest]]
    declarations: Callable[[], list[Declaration]]
    use_cache: bool = True
    knows_cluster_secrets: bool = False
    """A cluster was read, so one that no Secret registers is not registered."""
    answers: dict[Question, list[Manifest]] = field(default_factory=dict)
    requirements: list[ObjectId] = field(default_factory=list)
    """The objects without which the controller does not start on it."""

    @property
    def tree(self) -> Tree:
        return self.repositories.tree

    @property
    def store(self) -> Store:
        return self.repositories.store

    def find(self, object_id: ObjectId, *, is_optional: bool = False) -> Manifest | None:
        if not is_optional:
            self.requirements.append(object_id)
        return next(iter(self.find_all(object_id)), None)

    def find_all(self, question: Question) -> list[Manifest]:
        if question not in self.answers:
            self.answers[question] = self.answer(question)
        return self.answers[question]


@dataclass(eq=False)
class Application:
    """A Flux Kustomization, a HelmRelease or an Argo CD Application; or what only makes more of them."""

    manifest: Manifest
    """As its controller sees it, with its parents' patches and variables."""
    surroundings: Surroundings
    render: Callable[[ClusterState], Input]
    """It raises a CannotRunError, such as for a chart that is not at hand."""
    options: ApplyOptions | None = None
    """None for an ApplicationSet and for a root that nothing in the repository applies."""
    paths: frozenset[str] = frozenset()
    """The files and folders of this repository that it reads."""
    charts: tuple[Path | ChartReference, ...] = ()
    values: tuple[Json, ...] = ()
    """Those for its charts, which can hold whole objects."""
    scanned: frozenset[str] = frozenset()
    """Folders of which it reads whichever manifests are there. `paths` has those of today."""
    reads_other_repositories: bool = False
    destination: str = ""
    """The cluster that it deploys to, if not its controller's own."""
    depends_on: tuple[ObjectId, ...] = ()
    packaged_as: str = ""
    """The version of a chart in git, where Flux takes its files again only when that changes."""
    is_described: bool = True
    """False where not even its source is known, so that `paths` may lack what it reads."""

    @property
    def id(self) -> ObjectId:
        return id_of(self.manifest.body)

    @property
    def is_suspended(self) -> bool:
        return dig(self.manifest.body, "spec", "suspend") is True
