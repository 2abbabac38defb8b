"""Values for a field: those that people write, and those that they write by mistake."""

from functools import cache
from pathlib import Path

from ruamel.yaml import YAML

from tests.conformance.fields import ITEM, KEY, children, type_name

WRONG_TYPE_RATE = 0.06
# These may make a server call out, so they only ever get the listed values, which are on loopback.
ADDRESSES = {"url"}


@cache
def table(name):
    return YAML(typ="safe").load(Path(__file__).with_name("values") / f"{name}.yaml")


def look_up(name, hop):
    """The entry for `Type.field`, else for the field's own type, else for the field's name."""
    entries = table(name)
    keys = (f"{hop.owner}.{hop.name}", type_name(hop.schema), hop.name)
    return next((entries[key] for key in keys if key in entries), None)


def shape_of(schema):
    if type_name(schema) in ("IntOrString", "Quantity", "Time", "MicroTime"):
        return type_name(schema)
    return "bytes" if schema.get("format") == "byte" else schema.get("type", "object")


def _fits(value, schema):
    types = {"string": str, "bytes": str, "integer": int, "boolean": bool, "object": dict}
    return isinstance(value, types.get(shape_of(schema), (str, int, float)))


class Values:
    """`enums` holds the values that the server itself lists for `Type.field`."""

    def __init__(self, random, enums):
        self.random, self._enums = random, enums

    def usual(self, hop, holding=None):
        """A value that is likely to be valid. An object is one with the field `holding`, if any has it."""
        choose, schema = self.random.choice, hop.schema
        if "items" in schema:
            items = [self.usual(*children(hop)) for _ in range(choose((1, 1, 2)))]
            return items[:1] if items[0] == items[-1] else items
        if "additionalProperties" in schema:
            return {self.key(hop): self.usual(*children(hop)) for _ in range(choose((1, 1, 2)))}
        listed = [value for value in look_up("usual", hop) or () if _fits(value, schema)]
        listed = listed or self._enums.get(f"{hop.owner}.{hop.name}")
        if listed:
            return choose(
                [value for value in listed if isinstance(value, dict) and holding in value] or listed
            )
        if shape_of(schema) == "object":
            required = schema.get("required", ())
            return {child.part: self.usual(child) for child in children(hop) if child.part in required}
        return choose(table("usual")[f"any {shape_of(schema)}"])

    def odd(self, hop):
        """A value at or past the edge of what is valid."""
        choose, schema = self.random.choice, hop.schema
        listed = [value for value in look_up("odd", hop) or () if _fits(value, schema)]
        if hop.name in ADDRESSES:
            return choose(listed)
        if self.random.random() < WRONG_TYPE_RATE:
            return choose(table("odd")["any type"])
        if "items" in schema:
            item = self.usual(*children(hop))
            return choose(([], [item, item], [self.odd(*children(hop))]))
        if "additionalProperties" in schema:
            return choose(({}, {self.key(hop, "odd"): self.usual(*children(hop))}))
        if listed and self.random.random() < 0.6:
            return _spelt_out(choose(listed))
        if shape_of(schema) == "object":
            return choose(({}, {}, None, {**self.usual(hop), "misspelt": "a"}))
        return _spelt_out(choose(table("odd")[f"any {shape_of(schema)}"]))

    def key(self, hop, name="usual"):
        entries = table(name)
        keys = entries.get(f"keys of {hop.owner}.{hop.name}") or entries.get(f"keys of {hop.name}")
        if type_name(hop.schema.get("additionalProperties", hop.schema)) == "Quantity":
            keys = keys or entries["keys of resources"]
        return _spelt_out(self.random.choice(keys or entries["any key"]))

    def name(self):
        return _spelt_out(self.random.choice(table("odd")["names of objects"]))

    def rivals(self, hop):
        """The fields that cannot be set together with this one."""
        group = table("exclusive").get(hop.owner, ()) if hop.part not in (ITEM, KEY) else ()
        return tuple(name for name in group if name != hop.part) if hop.part in group else ()


def _spelt_out(value):
    """`a*64` stands for 64 letters."""
    return "a" * int(value[2:]) if isinstance(value, str) and value[:2] == "a*" else value
