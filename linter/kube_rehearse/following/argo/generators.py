"""An ApplicationSet's generators, each of which gives sets of parameters for the template."""

import json
from collections.abc import Callable, Iterable, Iterator
from itertools import islice

from kube_rehearse.following.argo.clusters import OWN_CLUSTER, Cluster, Clusters
from kube_rehearse.following.argo.git_generator import git_parameters
from kube_rehearse.following.argo.parameters import flattened, mappings_in
from kube_rehearse.following.argo.paths import Repositories
from kube_rehearse.following.argo.templates import GenerationError, Templating, normalized
from kube_rehearse.manifests.charts.values import merged
from kube_rehearse.model.selectors import selects
from kube_rehearse.model.values import Json, dig_list, dig_map, dig_maps, dig_text, without

MOST_PARAMETER_SETS = 20_000
"""For one ApplicationSet, those that a matrix or a merge only combines included."""

_NEEDS_OUTSIDE_HELP = {
    "scmProvider": "asks a git hosting service for repositories",
    "pullRequest": "asks a git hosting service for pull requests",
    "plugin": "asks a plugin",
    "clusterDecisionResource": "reads what another controller decides",
}
_CHECK_BY_HAND = "Rehearse one of its Applications with --applier argocd --application FILE."


def kind_of(generator: Json) -> str:
    kinds = [key for key, value in generator.items() if key != "selector" and value is not None]
    if len(kinds) != 1:
        raise GenerationError("each of its generators must be of exactly one kind")
    return kinds[0]


class Generators:
    def __init__(self, templating: Templating, repositories: Repositories, clusters: Clusters) -> None:
        self._templating, self._repositories, self._clusters = templating, repositories, clusters
        self._room = MOST_PARAMETER_SETS
        self.doubts: list[GenerationError] = []
        """Why there may be more parameter sets than those given."""

    def parameters_of(self, generator: Json, outer: Json) -> list[Json]:
        """`outer` holds the parameters of the first half of a matrix, when this is the second half."""
        return next(self._for_each(generator, [outer]))

    def _for_each(self, generator: Json, outers: list[Json]) -> Iterator[list[Json]]:
        kind = kind_of(generator)
        by_kind: dict[str, Callable[[Json, Json], Iterable[Json]]] = {
            "list": self._list,
            "git": self._git,
            "clusters": self._cluster,
            "matrix": self._matrix,
            "merge": self._merge,
        }
        if kind in _NEEDS_OUTSIDE_HELP:
            raise GenerationError(f"its {kind} generator {_NEEDS_OUTSIDE_HELP[kind]}", _CHECK_BY_HAND)
        if kind not in by_kind:
            raise GenerationError(f"it has a generator of the unknown kind `{kind}`")
        selector = dig_map(generator, "selector")
        for settings, outer in zip(self._filled(dig_map(generator, kind), outers), outers, strict=True):
            found = self._counted(by_kind[kind](settings, outer))
            yield [one for one in found if not selector or selects(selector, flattened(one))]

    def _counted(self, parameter_sets: Iterable[Json]) -> Iterator[Json]:
        for parameters in parameter_sets:
            self._room -= 1
            if self._room < 0:
                cause = f"its generators give more than the limit of {MOST_PARAMETER_SETS:,} parameter sets"
                raise GenerationError(cause, "Narrow the generators, or split the ApplicationSet.")
            yield parameters

    def _filled(self, settings: Json, outers: list[Json]) -> list[Json]:
        """For all at once, which takes one run of helm. What may name later parameters is left for later."""
        if not any(outers):
            return [settings] * len(outers)
        now = without(settings, "values", "template", "generators")
        return [{**settings, **filled} for filled in self._templating.fill(now, outers)]

    def _with_values(self, generator: Json, parameter_sets: list[Json], outer: Json) -> list[Json]:
        if not (values := dig_map(generator, "values")):
            return parameter_sets
        filled = self._templating.fill(values, [merged(one, outer) for one in parameter_sets])
        return [
            {**own, **self._in_style({"values": more})}
            for own, more in zip(parameter_sets, filled, strict=True)
        ]

    def _in_style(self, parameters: Json) -> Json:
        return parameters if self._templating.is_go else flattened(parameters)

    def _list(self, generator: Json, _outer: Json) -> Iterator[Json]:
        for element in dig_list(generator, "elements"):
            if not isinstance(element, dict):
                raise GenerationError("an element of its list generator is not a mapping")
            texts = [*without(element, "values").values(), *dig_map(element, "values").values()]
            if not self._templating.is_go and not all(isinstance(text, str) for text in texts):
                cause = "an element of its list generator has a value that is not a string"
                raise GenerationError(cause, "Quote the value, or set `goTemplate: true`.")
            yield self._in_style(element)
        if text := dig_text(generator, "elementsYaml"):
            yield from filter(None, mappings_in(text, "elementsYaml"))

    def _git(self, generator: Json, outer: Json) -> list[Json]:
        root = self._repositories.folder_of(dig_text(generator, "repoURL"), dig_text(generator, "revision"))
        found = git_parameters(generator, root, nested=self._templating.is_go)
        return self._with_values(generator, list(islice(found, self._room + 1)), outer)

    def _cluster(self, generator: Json, outer: Json) -> list[Json]:
        selector, registered = dig_map(generator, "selector"), self._clusters.registered
        chosen = [cluster for cluster in registered if selects(selector, cluster.labels)]
        is_selective = selector.get("matchLabels") or selector.get("matchExpressions")
        if not is_selective and not any(cluster.is_own for cluster in chosen):
            chosen.append(OWN_CLUSTER)
        if not (registered or self._clusters.is_complete):
            cause = "its cluster generator reads Argo CD's cluster Secrets, and none is in the repository"
            self.doubts.append(GenerationError(cause, "Rehearse against the cluster that Argo CD runs in."))
        elif not all(cluster.is_known for cluster in chosen):
            cause = "its cluster generator selects a cluster Secret whose name or server cannot be read"
            self.doubts.append(
                GenerationError(cause, "Rehearse against the live cluster that Argo CD runs in.")
            )
        found = [self._in_style(_cluster_parameters(cluster)) for cluster in chosen if cluster.is_known]
        found = self._with_values(generator, found, outer)
        return [{"clusters": found}] if generator.get("flatList") is True else found

    def _matrix(self, generator: Json, outer: Json) -> Iterator[Json]:
        halves = dig_maps(generator, "generators")
        if len(halves) != 2:
            raise GenerationError("its matrix generator must have exactly two generators")
        firsts = self.parameters_of(halves[0], outer)
        each = self._for_each(halves[1], [merged(first, outer) for first in firsts])
        for first, seconds in zip(firsts, each, strict=True):
            for second in seconds:
                clash = next((key for key in first if second.get(key, first[key]) != first[key]), None)
                if clash and not self._templating.is_go:
                    cause = f"both halves of its matrix generator give `{clash}`, with different values"
                    raise GenerationError(
                        cause, "Rename one of them; for a git generator, set pathParamPrefix."
                    )
                yield merged(second, first)

    def _merge(self, generator: Json, outer: Json) -> Iterable[Json]:
        parts, keys = (
            dig_maps(generator, "generators"),
            [str(key) for key in dig_list(generator, "mergeKeys")],
        )
        if len(parts) < 2 or not keys:
            raise GenerationError("its merge generator needs mergeKeys, and two or more generators")
        base, *overrides = (_by_keys(self.parameters_of(part, outer), keys) for part in parts)
        for override in overrides:
            base = {key: merged(one, override.get(key, {})) for key, one in base.items()}
        return base.values()


def _cluster_parameters(cluster: Cluster) -> Json:
    metadata = {"labels": cluster.labels, "annotations": cluster.annotations}
    return {
        "name": cluster.name,
        "nameNormalized": normalized(cluster.name),
        "server": cluster.server,
        "project": cluster.project,
        "metadata": {key: value for key, value in metadata.items() if value},
    }


def _by_keys(parameter_sets: list[Json], keys: list[str]) -> dict[str, Json]:
    found = {json.dumps([one.get(key) for key in keys], sort_keys=True): one for one in parameter_sets}
    if len(found) < len(parameter_sets):
        raise GenerationError(
            "two parameter sets of one generator in its merge generator have equal mergeKeys"
        )
    return found
