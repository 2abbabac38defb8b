"""What helm prints around rendered manifests: warnings, a release's summary, and NOTES."""

import re

from kube_rehearse.model.patterns import lazy_pattern

_FIRST_MANIFEST = lazy_pattern(r"^---[ \t\r]*\n# Source: ", re.MULTILINE)
_NOTES = lazy_pattern(r"\nNOTES:\r?(?:\n|\Z)")
_MESSAGE = lazy_pattern(
    r"\n(?:HOOKS:\r?$|MANIFEST:\r?$|WARNING: |Pulled: |Digest: "
    r"|level=[A-Z]+ |\w+\.go:\d+: |[IWE]\d{4} \d\d:).*",
    re.MULTILINE,
)
_SIGN_OF_MANIFEST = lazy_pattern(r"""^(?:\{|["']?(?:apiVersion|kind|metadata)["']?:)""", re.MULTILINE)
_VALUES_DUMP = "\nCOMPUTED VALUES:"
_CONTENT = lazy_pattern(r"^[ \t]*[^\s#-]", re.MULTILINE)


def without_helm_messages(text: str) -> tuple[str, int | None]:
    """The text with such lines left blank, and the number of the first one."""
    if "\n# Source: " not in text or not (first := _FIRST_MANIFEST.search(text)):
        return text, None
    before, manifests = text[: first.start()], text[first.start() :]
    if _CONTENT.search(before) and (_VALUES_DUMP in before or not _SIGN_OF_MANIFEST.search(before)):
        before = "\n" * before.count("\n")
    if notes := _NOTES.search(manifests, manifests.rfind("\n# Source: ")):
        manifests = manifests[: notes.start()].rstrip("\r\n") + "\n"
    # A comment, not a blank line, which a block scalar above it might keep.
    cleaned = before + _MESSAGE.sub("\n#", manifests)
    if cleaned == text:
        return text, None
    kept = cleaned.split("\n")
    changed = (n for n, line in enumerate(text.split("\n"), 1) if line.strip() and kept[n - 1 : n] != [line])
    return cleaned, next(changed, 1)
