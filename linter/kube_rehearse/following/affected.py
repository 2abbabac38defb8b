"""Which applications a change reaches."""

from typing import Any

from kube_rehearse.following.declarations import names_applications
from kube_rehearse.following.graph import Graph, Node
from kube_rehearse.following.likeness import are_alike
from kube_rehearse.following.paths import PathSet, folder_of, is_sample, lineage, literal_part
from kube_rehearse.following.trees import Tree
from kube_rehearse.manifests.files import KUSTOMIZATION_NAMES
from kube_rehearse.manifests.kustomize.tree import strings_of
from kube_rehearse.remote.errors import UnavailableError
from kube_rehearse.remote.store import ChartReference

_BUILD_FILES = (*KUSTOMIZATION_NAMES, "Chart.yaml")


def affected_in(new: Graph, old: Graph, changed: PathSet) -> list[Node]:
    return [
        node
        for key, node in new.nodes.items()
        if _differs(node, old.nodes.get(key)) or _may_read(node, changed)
    ]


def _differs(node: Node, old: Node | None) -> bool:
    """A parent reads its children's folders too, and mostly comes out the same."""
    if old is None or old.application is node.application:
        return old is None
    if node.application.charts or node.application.is_suspended:
        return True
    if not (node.is_complete and old.is_complete and node.contents and old.contents):
        return True
    now, was = ([one.body for one in its] for its in (node.contents, old.contents))
    return now != was or not are_alike([old.manifest], [node.manifest])


def waits_for_version(node: Node, old: Node, changed: PathSet) -> bool:
    version = node.application.packaged_as
    return bool(version) and version == old.application.packaged_as and changed.meets(node.application.paths)


def unread_changes(graphs: list[Graph], work: Tree, base: Tree) -> list[str]:
    """The changed manifests that no application reads. What a chart or kustomization takes counts too."""
    paths = {path for graph in graphs for node in graph.nodes.values() for path in node.application.paths}
    read = set(base.changed.within(paths))
    unread = [path for path in sorted(base.changed.paths) if path not in read and not is_sample(path)]
    build_files = (path for path in work.files if path.rpartition("/")[2] in _BUILD_FILES)
    builds = {folder_of(path): path for path in build_files if "/" in path} if unread else {}

    def counts(path: str) -> bool:
        build = next((builds[folder] for folder in lineage(path) if folder in builds), None)
        if text := work.texts.get(path) or base.texts.get(path):
            return build is not None or ("apiVersion" in text and "kind" in text)
        return build is not None and paths.isdisjoint(lineage(build)) and _takes(build, path, work)

    return list(filter(counts, unread))


def _takes(build_file: str, path: str, work: Tree) -> bool:
    """Whether a file that is no manifest, such as a template or a generator's script, goes into the build."""
    inner = path.removeprefix(f"{folder_of(build_file)}/")
    if build_file.endswith("/Chart.yaml"):
        return "/" in inner and not inner.endswith(".md")
    return inner in work.text_of(build_file)


def may_hide_applications(node: Node) -> bool:
    """Whether it was not followed to its end, and could have led to applications of this repository."""
    if node.is_complete:
        return False
    application = node.application
    if application.is_described:
        return node.contents is not None and bool(application.paths)
    return application.surroundings.tree.files_with(names_applications).meets(_folders_in(node.manifest.body))


def _may_read(node: Node, changed: PathSet) -> bool:
    """What it leads to is not known, and it names a folder in which something changed."""
    application = node.application
    if node.is_complete and not application.charts:
        return False
    if not changed.meets(_folders_in(node.manifest.body, *application.values)):
        return False
    try:
        for chart in application.charts:
            if isinstance(chart, ChartReference):
                application.surroundings.store.chart(chart)
    except UnavailableError:
        return True
    return not node.is_complete


def _folders_in(*values: Any) -> set[str]:
    """Those that fields called `path` name. One that starts with `/` is in a container or a URL."""
    texts = (text for value in values for place, text in strings_of(value) if place[-1:] == ("path",))
    return {literal_part(text) for text in texts if not text.startswith("/")} - {"."}
