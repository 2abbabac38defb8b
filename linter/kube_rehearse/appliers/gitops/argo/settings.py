"""What an Application, or else the command line, says about a whole sync."""

from dataclasses import dataclass
from fnmatch import fnmatchcase

from kube_rehearse.appliers.common.replay import Replay
from kube_rehearse.appliers.gitops import ignored
from kube_rehearse.appliers.gitops.metadata import listed
from kube_rehearse.model.objects import ObjectId, annotations_of
from kube_rehearse.model.values import Json, dig, dig_list, dig_map, dig_maps, dig_text

SYNC_OPTIONS = "argocd.argoproj.io/sync-options"
_MIGRATION_MANAGER = "argocd.argoproj.io/client-side-apply-migration-manager"
_AUTOMATED_RETRIES = 5


@dataclass(frozen=True, slots=True)
class Settings:
    namespace: str
    options: frozenset[str]
    prune: bool
    force: bool
    retries: bool
    refuses_empty: bool
    """An automated sync that would prune every object is not started."""
    migrates_from: str
    namespace_metadata: Json | None
    ignore_differences: list[Json]

    def has(self, option: str, body: Json | None = None) -> bool:
        """Whether the Application, or the object, has a sync option."""
        return option in self.options or option in listed(body, SYNC_OPTIONS)

    def option(self, name: str, live: Json) -> str:
        """The value of an option such as `Prune`. An object's own overrides the Application's."""
        options = (option.partition("=") for option in (*listed(live, SYNC_OPTIONS), *sorted(self.options)))
        return next((value for key, _, value in options if key == name), "")


def settings_of(replay: Replay) -> Settings:
    application, flags = replay.application, replay.options
    policy = dig_map(application, "spec", "syncPolicy")
    automated = isinstance(policy.get("automated"), dict) and dig(policy, "automated", "enabled") is not False
    prunes_itself = automated and dig(policy, "automated", "prune") is True
    options = {option for option in dig_list(policy, "syncOptions") if isinstance(option, str)}
    if flags.create_namespace:
        options.add("CreateNamespace=true")
    retry = policy.get("retry", {"limit": _AUTOMATED_RETRIES} if automated else None)
    managed = policy.get("managedNamespaceMetadata")
    return Settings(
        namespace=dig_text(application, "spec", "destination", "namespace") or replay.namespace,
        options=frozenset(options),
        prune=flags.prune or prunes_itself,
        force=flags.force,
        retries=bool(dig(retry, "limit")),
        refuses_empty=prunes_itself and not flags.prune and not dig(policy, "automated", "allowEmpty"),
        migrates_from=dig_text(annotations_of(application), _MIGRATION_MANAGER)
        or "kubectl-client-side-apply",
        namespace_metadata=managed if isinstance(managed, dict) else None,
        ignore_differences=dig_maps(application, "spec", "ignoreDifferences"),
    )


def ignored_fields(
    replay: Replay, settings: Settings, object_id: ObjectId, live: Json
) -> list[ignored.Pattern]:
    patterns: list[ignored.Pattern] = []
    for entry in settings.ignore_differences:
        if not _concerns(entry, object_id):
            continue
        patterns += (ignored.from_pointer(str(pointer)) for pointer in dig_list(entry, "jsonPointers"))
        patterns += ignored.owned_by(live, dig_list(entry, "managedFieldsManagers"))
        for expression in dig_list(entry, "jqPathExpressions"):
            if pattern := ignored.from_jq(str(expression)):
                patterns.append(pattern)
            else:
                what = f"what ignoreDifferences leaves alone by the jq expression {expression}"
                replay.server.note_unchecked(what, object_id)
    return patterns


def _concerns(entry: Json, object_id: ObjectId) -> bool:
    return (
        fnmatchcase(object_id.group, dig_text(entry, "group"))
        and fnmatchcase(object_id.kind, dig_text(entry, "kind"))
        and dig_text(entry, "name") in ("", object_id.name)
        and dig_text(entry, "namespace") in ("", object_id.namespace)
    )
