"""Revision stamps: labels, annotations and env values that change with every release and configure nothing.

Names are matched as lower-case words: `example.com/buildID` and `BUILD_ID` are both `build id`.
"""

from typing import NamedTuple


class StampPattern(NamedTuple):
    what: str
    name: str
    """Searched for in the words of the name."""
    value: str
    """Must match the whole value."""
    in_env: bool = True


_TIME = r"20\d\d-?[01]\d-?[0-3]\d[T _-]?[0-2]\d[:.-]?[0-5]\d.*|1\d{9}(\d{3})?|\w{3},? .*\d\d:\d\d:\d\d.*"
_UUID = r"[0-9a-fA-F]{8}(-[0-9a-fA-F]{4}){3}-[0-9a-fA-F]{12}"
_VERSION = r".*\d+\.\d+.*"
_HASH = r"(.*[-_:@/+])?g?[0-9a-f]{7,40}(-dirty)?"
_NUMBERED = r".*\d.*"
_EVENT = (
    "build|built|deploy|deployed|deployment|release|released|rollout|render|rendered|generated|updated"
    "|upgrade|upgraded|install|installed|applied|commit"
)
_RUN = (
    "build|deploy|deployment|release|rollout|pipelines?|workflow|helm|update|upgrade"
    "|(ci|github|gitlab|jenkins|workflow) (run|job)"
)

STAMPS = (
    StampPattern("chart version", r"\bchart( version)?$", _VERSION),
    StampPattern(
        "application version",
        r"\b(app|application|release|service|dd|build|deploy|deployment) version$"
        r"|^sentry release$|\b(git|commit) tag$",
        _NUMBERED,
    ),
    StampPattern("application version", r"^version$", f"{_VERSION}|{_HASH}", in_env=False),
    StampPattern(
        "commit",
        r"\b(commit|commit (id|hash|ref|short)|(git|vcs|source) (hash|rev|revision|ref|version)"
        r"|(build|deploy|release) (hash|ref)|sha( short)?|gitsha|revision)$",
        _HASH,
    ),
    StampPattern("build or deployment id", rf"\b({_RUN}) ?(id|uid|uuid)$", r"(?!true$|false$).+"),
    StampPattern(
        "build or deployment id",
        rf"\b({_RUN}) ?(number|num|no|revision|tag|counter|attempt)$|\b(build|pipeline|job|run) url$",
        _NUMBERED,
    ),
    StampPattern("build or deployment id", r"^(app )?(build|revision)$|\bapp (sequence|generation)$", r"\d+"),
    StampPattern(
        "build or deployment id",
        r"\b(build|pipeline)$|^(revision|run|run id|run number|sequence)$",
        _NUMBERED,
        in_env=False,
    ),
    StampPattern("build or deployment id", r"^change cause$", ".+", in_env=False),
    StampPattern(
        "timestamp",
        rf"\b({_EVENT}) ?(at|on|date|time|datetime|timestamp|ts|epoch)$"
        rf"|^(timestamp|date)$|\blast ({_EVENT})$",
        _TIME + r"|\d{4}-\d\d-\d\d|20\d{6}",
    ),
    StampPattern("timestamp", r"", _TIME, in_env=False),
    StampPattern(
        "random value",
        r"\b(roll ?me|random|nonce|redeploy|force (update|roll|rollout|deploy))\b",
        ".+",
        False,
    ),
    StampPattern("random value", r"^(roll ?me|force (redeploy|update|rollout|deploy))$", ".+"),
)

NEVER_STAMPS = (
    # They exist to cause the restart.
    r"\b(checksum|restart(ed)? at|reloader|rotated|rotation)\b"
    r"|\b(config|configmap|configuration|secrets?|values|env|certs?|certificate|tls|ca|key)\b"
    r".*\b(hash|sha|version|revision)\b"
    # They do configure something.
    r"|\b(sync|openai|model|istio|expires?|expiry|until|before|after)\b"
    r"|\b(min|minimum|max|maximum|target|required|expected|schema|migrations?|alembic|plugins?|dags)\b"
    r".*\b(hash|sha|version|revision|ref|tag|commit)\b"
    r"|\b(client|tenant|subscription|account|project|cluster|azure deployment) id$"
)

RANDOM_LOOKING = (
    rf"{_UUID}|(?!\d+[KMGT]i$)(?=.*[a-z])(?=.*[A-Z])(?!([A-Z]{{0,4}}[a-z]{{2,}})+[A-Z]*\d*$)[A-Za-z0-9]{{5,}}"
)
"""Under any name, an annotation that goes from one such value to another of its length is a stamp."""
