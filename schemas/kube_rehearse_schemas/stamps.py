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
_EVENT = "build|built|deploy|deployed|deployment|release|released|rollout|render|rendered|generated|updated"
_RUN = "build|deploy|deployment|release|rollout|pipeline|workflow|helm|(ci|github|workflow) (run|job)"

STAMPS = (
    StampPattern("chart version", r"\bchart( version)?$", _VERSION),
    StampPattern(
        "application version", r"\b(app|application|release|service|dd) version$|^sentry release$", r".*\d.*"
    ),
    StampPattern("application version", r"^version$", _VERSION + "|[0-9a-f]{7,40}", in_env=False),
    StampPattern(
        "commit",
        r"\b(commit|commit (id|hash|ref)|(git|vcs|source) (hash|rev|revision|ref|version)|sha|gitsha|revision)$",
        r"(.*[-_:@/])?[0-9a-f]{7,40}(-dirty)?",
    ),
    StampPattern(
        "build or deployment id", rf"\b({_RUN}) ?(id|uid|uuid|number|num|no|revision|tag|url)$", r".*\d.*"
    ),
    StampPattern(
        "build or deployment id",
        r"^(build|revision|run id|run number|(app )?sequence|change cause)$",
        r".*\d.*",
        in_env=False,
    ),
    StampPattern(
        "timestamp",
        rf"\b({_EVENT}) ?(at|on|date|time|timestamp|ts)$|^(timestamp|date)$",
        _TIME + r"|\d{4}-\d\d-\d\d",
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
    r"\b(checksum|restart(ed)? at|reloader)\b"  # they exist to cause the restart
    r"|\b(config|configmap|configuration|secrets?|values|env)\b.*\b(hash|sha|version|revision)\b"
    r"|\b(sync|openai|model|istio|expires?|expiry|until|before|after)\b"  # they do configure something
)

RANDOM_LOOKING = rf"{_UUID}|(?=.*[a-z])(?=.*[A-Z])(?!([A-Z]{{0,4}}[a-z]{{2,}})+[A-Z]*\d*$)[A-Za-z0-9]{{5,}}"
"""Under any name, an annotation that goes from one such value to another of its length is a stamp."""
