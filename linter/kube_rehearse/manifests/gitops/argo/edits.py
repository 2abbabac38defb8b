"""What the `kustomize edit` commands of Argo CD's repo server make of a kustomization."""

import os
import re
from collections.abc import Callable

from kube_rehearse.manifests.kustomize.failures import BuildError, build_problem
from kube_rehearse.manifests.kustomize.rewriting import Rewritten, Stated
from kube_rehearse.model.values import Json, dig_list, dig_map, dig_maps, dig_text

_KEEP = "*"
_COUNT = re.compile(r"[+-]?[0-9]{1,9}")


class Editor:
    """`own` is the source's `kustomize`, `place` finds a key of it, and `expand` fills in variables."""

    def __init__(
        self, rewritten: Rewritten, own: Json, place: Callable[[str], Stated], expand: Callable[[str], str]
    ) -> None:
        self._rewritten, self._own, self._place, self._expand = rewritten, own, place, expand

    def edit(self, folder: str) -> None:
        for name in ("namePrefix", "nameSuffix", "namespace"):
            if self._own.get(name):
                self._rewritten.put(name, self._own[name], self._place(name))
        self._set_by_name("images", [self._image(str(text)) for text in dig_list(self._own, "images")])
        self._set_by_name("replicas", [self._replica(entry) for entry in dig_maps(self._own, "replicas")])
        self._add_labels()
        self._add_annotations()
        for index, patch in enumerate(dig_maps(self._own, "patches")):
            self._rewritten.append("patches", patch, self._place("patches").at(index))
        for index, name in enumerate(map(str, dig_list(self._own, "components"))):
            is_wanted = self._own.get("ignoreMissingComponents") is not True or os.path.exists(
                os.path.join(folder, name)
            )
            if is_wanted and name not in dig_list(self._rewritten.settings, "components"):
                self._rewritten.append("components", name, self._place("components").at(index))

    def _set_by_name(self, section: str, given: list[Json]) -> None:
        """An entry replaces the one of its name whole, and the list is then sorted."""
        if not given:
            return
        entries = {
            dig_text(entry, "name"): (entry, Stated(self._rewritten.as_written, (section, index)))
            for index, entry in reversed(list(enumerate(dig_maps(self._rewritten.settings, section))))
        }
        own = {name: entry for name, (entry, _) in entries.items()}
        for index, entry in enumerate(given):
            name = entry["name"]
            kept = {key: dig_text(own, name, key) for key, value in entry.items() if value == _KEEP}
            entries[name] = (entry | kept | {"name": name}, self._place(section).at(index))
        self._rewritten.settings[section] = []
        for name in sorted(entries):
            self._rewritten.append(section, *entries[name])

    def _image(self, text: str) -> Json:
        """`[NAME=]IMAGE[:TAG][@DIGEST]`"""
        text = self._expand(text)
        name, image = text.split("=") if text.count("=") == 1 else ("", text)
        image, _, digest = image.partition("@")
        image, tag = image.rsplit(":", 1) if ":" in image.rpartition("/")[2] else (image, "")
        if not (name or tag or digest):
            self._fail(
                "images", "an image has no new name, tag or digest", "write `name:tag` or `name=new-name`"
            )
        parts = {"name": name or image, "newName": name and image, "newTag": tag, "digest": digest}
        return {key: value for key, value in parts.items() if value or key == "name"}

    def _replica(self, entry: Json) -> Json:
        count = str(entry.get("count", 0))
        if not _COUNT.fullmatch(count):
            self._fail("replicas", "a count of replicas is not a whole number", "give a number")
        return {"name": dig_text(entry, "name"), "count": int(count)}

    def _add_labels(self) -> None:
        pairs = {key: self._expand(str(value)) for key, value in dig_map(self._own, "commonLabels").items()}
        if not pairs:
            return
        settings, in_templates = self._rewritten.settings, self._own.get("labelIncludeTemplates") is True
        if self._own.get("labelWithoutSelector") is not True:
            if in_templates:
                self._fail(
                    "labelIncludeTemplates", "labelIncludeTemplates needs labelWithoutSelector", "set both"
                )
            settings["commonLabels"] = self._joined("commonLabels", dig_map(settings, "commonLabels"), pairs)
            self._note("commonLabels", pairs, "commonLabels")
            return
        labels = dig_maps(settings, "labels")
        alike = [
            index
            for index, entry in enumerate(labels)
            if not entry.get("includeSelectors") and bool(entry.get("includeTemplates")) == in_templates
        ]
        if not alike:
            alike, labels = [len(labels)], [*labels, {"includeTemplates": in_templates}]
        for key, value in pairs.items():
            index = next((index for index in alike if key in dig_map(labels, index, "pairs")), alike[0])
            joined = self._joined("commonLabels", dig_map(labels, index, "pairs"), {key: value})
            labels[index] = {**labels[index], "pairs": joined}
            self._note("commonLabels", pairs, "labels", index, "pairs")
        settings["labels"] = labels

    def _add_annotations(self) -> None:
        expand = self._expand if self._own.get("commonAnnotationsEnvsubst") is True else str
        pairs = {key: expand(str(value)) for key, value in dig_map(self._own, "commonAnnotations").items()}
        if pairs:
            present = dig_map(self._rewritten.settings, "commonAnnotations")
            self._rewritten.settings["commonAnnotations"] = self._joined("commonAnnotations", present, pairs)
            self._note("commonAnnotations", pairs, "commonAnnotations")

    def _joined(self, name: str, present: Json, pairs: Json) -> Json:
        force = f"force{name[0].upper()}{name[1:]}"
        if (twice := sorted(present.keys() & pairs.keys())) and self._own.get(force) is not True:
            reason = f"the Application's {name} sets {twice[0]}, which the kustomization sets too"
            self._fail(name, reason, f"set it in one place, or set `{force}: true` beside it")
        return present | {key: _unquoted(value) for key, value in pairs.items()}

    def _note(self, name: str, pairs: Json, *path: str | int) -> None:
        self._rewritten.added |= {(*path, key): self._place(name).at(key) for key in pairs}

    def _fail(self, name: str, reason: str, remedy: str) -> None:
        raise BuildError(build_problem(reason, remedy, self._place(name).location))


def _unquoted(text: str) -> str:
    return text[1:-1] if len(text) > 1 and text[0] == text[-1] == '"' else text
