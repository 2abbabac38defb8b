"""A way to replace an object, before it is put into an applier's words."""

from typing import NamedTuple


class Replacement(NamedTuple):
    action: str
    """What the commands before the apply do, such as `delete it`."""
    cost: str
    before: tuple[str, ...]
    after: tuple[str, ...] = ()
    """The commands to run once the apply has gone through."""

    def costing(self, more: str) -> "Replacement":
        return self._replace(cost=f"{self.cost}; {more}")
