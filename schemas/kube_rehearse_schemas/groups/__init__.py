"""Facts about the built-in types, one module per API group, named `<group>` or `<group>_<part>`.

A module may hold these tables, all keyed by type (`Probe`, or `v1.Probe` for one API version):

DEFAULTS    the value that the server gives to a field that is not set.
GATED       the first version that keeps a field by default. Earlier ones have it in their schema, and
            drop it silently.
KEPT_EMPTY  the lists for which validation tells an empty one from one that is not set.
            `metadata.finalizers` names a list of a shared type, as this type uses it.
"""

from typing import Any

Defaults = dict[str, dict[str, Any]]
Gated = dict[str, dict[str, tuple[int, int]]]

NEVER = (99, 0)
"""For a field whose feature gate is still off in the newest version."""
