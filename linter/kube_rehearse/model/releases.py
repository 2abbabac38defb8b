"""Helm's release records, decoded."""

from dataclasses import dataclass, field

from kube_rehearse.model.objects import ObjectId
from kube_rehearse.model.values import Json

LARGEST_RECORD = 64 << 20
"""Decompressed. The server stores at most 1 MiB of a record."""
PAST_THE_LIMIT = f"it decompresses to more than {LARGEST_RECORD >> 20} MiB"
"""As a record's `damage`: Helm, unlike us, may be able to read it."""


@dataclass(frozen=True, slots=True)
class ReleaseRecord:
    """One revision of a release, from Helm 2, 3 or 4."""

    stored_in: ObjectId
    tiller: bool
    name: str
    namespace: str
    revision: int
    status: str
    """In Helm 3's words, such as `deployed` or `pending-upgrade`, for Tiller's records too."""
    server_side: bool = False
    chart: str = ""
    """Name and version, as in the `helm.sh/chart` label."""
    objects: tuple[Json, ...] = ()
    """The stored manifest."""
    hooks: tuple[Json, ...] = ()
    """The stored hooks' objects."""
    values: Json | None = field(default_factory=dict, repr=False)
    """The user's values, which may be secret: never shown or saved. None where a snapshot left some out."""
    chart_values: Json | None = field(default=None, repr=False)
    """The defaults of that revision's chart, which `--reuse-values` keeps. None if they are not known."""
    damage: str = ""
    """Why the record cannot be decoded. Only what its labels say is then filled in."""
