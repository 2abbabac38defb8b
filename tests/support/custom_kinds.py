"""Random CRD schemas, and values that fit them or nearly do."""

import copy

RULES = "x-kubernetes-validations"
NAMES = ("a", "b", "c", "max-size", "namespace", "x.y")
CEL_NAMES = {"max-size": "max__dash__size", "namespace": "__namespace__", "x.y": "x__dot__y"}
WORDS = ("", "a", "b", "ab", "abc", "A-1", "héé", "12", "a/b", "a\n")
# For each format or family of functions, texts on both sides of the line.
TEXTS = {
    "byte": ("YQ==", "YWJj", "YQ", "", "a-_b", "a+/b", "YQ==\n"),
    "date": ("2024-02-29", "2023-02-29", "2024-2-1", "2021-01-01", "2024-01-01T00:00:00Z"),
    "date-time": (
        *("2024-01-01T00:00:00Z", "2021-06-01T10:00:00.5+02:00", "2024-01-01T00:00:00", "2024-01-01"),
        *("2024-01-01 00:00:00Z", "2024-01-01T24:00:00Z", "2024-13-01T00:00:00Z"),
    ),
    "duration": ("1h", "90s", "1h30m", "1.5h", "0", "-5m", "5", "1d", "3 days", "1y", "h", ""),
    "ipv4": ("10.0.0.1", "010.0.0.1", "10.0.0", "256.0.0.1", "::1", "::ffff:10.0.0.1", "127.0.0.1"),
    "ipv6": ("::1", "2001:DB8::1", "2001:db8::1", "fe80::1%eth0", "10.0.0.1", "::ffff:10.0.0.1", ":::"),
    "cidr": ("10.0.0.0/8", "10.0.0.1/24", "10.0.0.0/33", "10.0.0.0", "2001:db8::/32", "010.0.0.0/8"),
    "uri": ("https://example.com/a?b=c", "/a", "example.com", "mailto:a@b", "http://a b/", "http://a:b/", ""),
    "email": ("a@example.com", "A <a@example.com>", "a", "@b", "a@"),
    "hostname": ("example.com", "a", "a-b", "ab-c", "a_b.com", "-a.com", "a.b.example", "a.com.", "1.2.3.44"),
    "mac": (
        "00:11:22:33:44:55",
        "00-11-22-33-44-55",
        "0011.2233.4455",
        "00:11:22:33:44",
        "00:11-22:33:44:55",
    ),
    "uuid": ("123e4567-e89b-42d3-a456-426614174000", "123E4567E89B12D3A456426614174000", "123e4567"),
    "k8s-short-name": ("a-1", "a.b", "A", "1a"),
    "quantity": ("1", "500m", "1Gi", "1e3", "1 Gi", "1gi", "-1", "1.2.3"),
    "semver": ("1.2.3", "1.10.0", "1.2.3-rc.1", "v1.2.3", "1.2", "01.2.3", "1.2.3+b"),
}
TEXT_RULES = {
    None: (
        *("self.size() < 3", "self.startsWith('a')", "self.matches('^[a-z]+$')", "self in ['a', 'ab']"),
        *("self.split('/').size() == 1", "self.lowerAscii() == self", "self.find('[0-9]+') == ''"),
        *("int(self) > 1", "self.replace('a', 'bb').size() < 4", "self.findAll('[ab]').size() < 2"),
        "!format.dns1123Label().validate(self).hasValue()",
    ),
    "date": ("self > timestamp('2022-01-01T00:00:00Z')",),
    "date-time": ("self > timestamp('2022-01-01T00:00:00Z')", "self.getFullYear() == 2024"),
    "duration": ("self >= duration('1h')",),
    "byte": ("self.size() == 1",),
    "ipv4": ("isIP(self)", "ip(self).family() == 4", "cidr('10.0.0.0/8').containsIP(self)"),
    "ipv6": ("isIP(self) && ip.isCanonical(self)", "!ip(self).isLoopback()", "ip(self).isGlobalUnicast()"),
    "cidr": ("isCIDR(self)", "cidr(self).masked() == cidr(self)", "cidr(self).prefixLength() > 8"),
    "uri": ("isURL(self)", "url(self).getScheme() == 'https'", "url(self).getHostname() == 'example.com'"),
    "quantity": (
        "isQuantity(self)",
        "quantity(self).isLessThan(quantity('2'))",
        "quantity(self) == quantity('1k')",
    ),
    "semver": (
        "isSemver(self)",
        "semver(self).isGreaterThan(semver('1.2.3-rc.2'))",
        "semver(self).minor() == 2",
    ),
}
PATTERNS = ("^a", "^[a-z]*$", r"^\d+$", r"^\w+$", r"^\pL+$", "(?i)^a-1$", "^[[:alpha:]]{2}$", "b$")
TRANSITIONS = (
    {"rule": "self == oldSelf"},
    {"rule": "self == oldSelf", "message": "is immutable"},
    {"rule": "!oldSelf.hasValue() || oldSelf.value() == self", "optionalOldSelf": True},
    {"rule": "oldSelf.hasValue()", "optionalOldSelf": True},
)
STRAYS = (None, "a", 1, 1.5, True, [], {}, ["a"], {"stray": 1})
FAULTY_KEYWORDS = (
    *({"type": name} for name in ("string", "array", "object", "null", "int", "", 3)),
    *({"default": value} for value in STRAYS),
    *({key: True} for key in ("uniqueItems", "nullable", "additionalProperties", "stray", "pattern")),
    *(
        {f"x-kubernetes-{key}": value}
        for key in ("int-or-string", "embedded-resource", "preserve-unknown-fields")
        for value in (True, False)
    ),
    *({"x-kubernetes-list-type": name} for name in ("set", "map", "atomic", "bag")),
    *({"x-kubernetes-map-type": name} for name in ("atomic", "granular", "other")),
    *({"pattern": pattern} for pattern in ("(?=a)", "(a", r"(a)\1", "a{1001}", "(?P<n>a)", r"\p{Greek}")),
    *(
        {RULES: [rule]}
        for rule in (*TRANSITIONS, {"rule": "self =="}, {"rule": ""}, {"rule": "true\n|| true"})
    ),
    *(
        {RULES: [{"rule": "true", key: value}]}
        for key, value in (("fieldPath", ".a"), ("reason", "No"), ("optionalOldSelf", False))
    ),
    *(
        {key: [branch]}
        for key in ("anyOf", "allOf")
        for branch in (
            {"type": "string"},
            {"required": ["a"]},
            {"properties": {"z": {}}},
            {"description": "a"},
        )
    ),
    *({"$ref": "#/a"}, {"id": "a"}, {"$schema": "a"}, {"definitions": {"a": {}}}, {"required": "a"}),
    *({"items": [{"type": "string"}]}, {"items": None}, {"properties": None}, {"description": ""}),
    *({"x-kubernetes-list-map-keys": ["a"]}, {"additionalProperties": False}, {"maxLength": "1"}),
)


class Generator:
    def __init__(self, random):
        self.random, self.pick = random, random.choice

    def chance(self, probability):
        return self.random.random() < probability

    def root(self):
        spec, status = self.object(0, True), self.object(2, True)
        return {"type": "object", "properties": {"spec": spec, "status": status}}

    def schema(self, depth, paired):
        """`paired` says whether a rule here may use oldSelf."""
        scalars = (self.string, self.string, self.integer, self.number, self.other)
        make = self.pick(
            scalars if depth > 2 else (*scalars, self.object, self.mapping, self.array, self.array)
        )
        schema = make(depth, paired)
        if paired and "type" in schema and self.chance(0.1):
            schema.setdefault(RULES, []).append(self.pick(TRANSITIONS))
        if self.chance(0.1):
            schema["nullable"] = True
        if depth and not schema.keys() - {"type", "nullable", "items"} and self.chance(0.5):
            schema |= (
                {"default": [] if "items" in schema else self.value(schema, 0)} if "type" in schema else {}
            )
        return schema

    def with_some(self, schema, rules, **keywords):
        schema |= {key: self.pick(values) for key, values in keywords.items() if self.chance(0.12)}
        if rules and self.chance(0.3):
            schema[RULES] = [{"rule": self.pick(rules)}]
        return schema

    def string(self, *_):
        if self.chance(0.5):
            name = self.pick(list(TEXTS))
            typed = name in ("byte", "date", "date-time", "duration") or self.chance(0.5)
            schema = {"type": "string", "maxLength": 64, "format" if typed else "title": name}
            return self.with_some(schema, TEXT_RULES.get(name))
        schema = self.with_some(
            {"type": "string"}, TEXT_RULES[None], minLength=(1, 2), pattern=PATTERNS, enum=(["a", "ab"],)
        )
        return schema | ({"maxLength": self.pick((3, 9))} if RULES in schema else {})

    def integer(self, *_):
        rules = ("self > 0", "self % 2 == 0", "10 / self > 1", "self < 2.5")
        keywords = {"minimum": (0, 1), "maximum": (5,), "exclusiveMaximum": (True,), "multipleOf": (2,)}
        return self.with_some(
            {"type": "integer"}, rules, format=("int32", "int64"), enum=([1, 2],), **keywords
        )

    def number(self, *_):
        keywords = {
            "minimum": (0, 0.5),
            "exclusiveMinimum": (True,),
            "multipleOf": (0.1, 0.5),
            "enum": ([1, 0.5],),
        }
        return self.with_some({"type": "number"}, ("self * 2.0 > 1.0", "self >= 1"), **keywords)

    def other(self, *_):
        either = {"x-kubernetes-int-or-string": True, "anyOf": [{"type": "integer"}, {"type": "string"}]}
        embedded = {"type": "object", "x-kubernetes-embedded-resource": True}
        free = {"x-kubernetes-preserve-unknown-fields": True}
        either = self.with_some(either, ("type(self) == int ? self > 0 : self == 'a'",), pattern=PATTERNS)
        return self.pick(({"type": "boolean"}, either, free, embedded | free))

    def object(self, depth, paired):
        names = self.random.sample(NAMES, self.random.randint(2, 3))
        fields = {name: self.schema(depth + 1, paired) for name in names}
        one, other = (CEL_NAMES.get(name, name) for name in names[:2])
        rules = [f"has(self.{one}) || has(self.{other})", f"!has(self.{one}) || has(self.{other})"]
        rules += [f"self.{one} == self.{one}", f"self.?{one}.hasValue()"]
        rules += [f"has(self.{one}) == has(oldSelf.{one})"] if paired else []
        either = [{"required": [name]} for name in names[:2]]
        nested = [{"properties": {names[0]: {"enum": ["a", 1]}}}, either[1]]
        keywords = {"required": (names[:1],), "oneOf": (either, nested), "anyOf": (either, nested)}
        keywords |= {"not": ({"required": names[:2]},), "x-kubernetes-preserve-unknown-fields": (True,)}
        typed = all("type" in fields[name] for name in names[:2])
        return self.with_some({"type": "object", "properties": fields}, typed and rules, **keywords)

    def mapping(self, depth, paired):
        schema = {
            "type": "object",
            "additionalProperties": self.schema(depth + 1, paired),
            "maxProperties": 2,
        }
        rules = ("self.all(key, key != 'b')", "'a' in self", "self.size() < 2")
        return self.with_some(schema, "type" in schema["additionalProperties"] and rules, minProperties=(1,))

    def array(self, depth, paired):
        list_type = self.pick(("atomic", "set", "map"))
        schema = {"type": "array", "maxItems": 3, "x-kubernetes-list-type": list_type}
        rules = ["self.size() != 2", "self.all(one, self.exists_one(other, one == other))"]
        if list_type == "map":
            items = self.object(depth + 1, paired)
            items["properties"]["name"] = {"type": "string", "default": "a"}
            schema |= {"items": items, "x-kubernetes-list-map-keys": ["name"]}
        elif list_type == "set" or self.chance(0.3):
            schema["items"] = {"type": "integer"}
            rules += [
                "self.isSorted()",
                "self.sum() < 5",
                "self.min() > 0",
                "self[1] > 0",
                "self.indexOf(1) < 1",
            ]
            rules += ["sets.contains([0, 1, 2], self)", "self == [2, 1]"]
        else:
            schema["items"] = self.schema(depth + 1, False)
        return self.with_some(schema, "type" in schema["items"] and rules, minItems=(1,))

    def value(self, schema, noise=0.02):
        kind = schema.get("type")
        if self.chance(noise) or (noise and schema.get("nullable") and self.chance(0.3)):
            return self.pick(STRAYS) if self.chance(0.5) else None
        if "x-kubernetes-embedded-resource" in schema:
            metadata = self.pick(({}, {"name": "A"}, {"name": "a/b"}, {"stray": 1}, {"labels": {"a": "-"}}))
            return {"apiVersion": "v1", "kind": self.pick(("Pod", "Pod", "", "a b")), "metadata": metadata}
        if "properties" in schema:
            fields = schema["properties"] | ({"stray": {}} if self.chance(0.05) else {})
            return {name: self.value(child, noise) for name, child in fields.items() if self.chance(0.6)}
        if kind == "object":
            return {
                key: self.value(schema["additionalProperties"], noise) for key in "ab" if self.chance(0.5)
            }
        if kind == "array":
            return [self.value(schema["items"], noise) for _ in range(self.pick((0, 1, 1, 2, 2, 2, 3, 4)))]
        if kind == "string":
            return self.pick(TEXTS.get(schema.get("format") or schema.get("title"), WORDS))
        numbers = {
            "integer": (0, 1, 1, 2, 2, 4, 5, -1, 2**31),
            "number": (0, 0.3, 0.5, 1, 2.25),
            "boolean": (True, False),
        }
        return self.pick(numbers.get(kind) or (STRAYS if "anyOf" not in schema else (0, 1, "a", "12")))

    def changed(self, value, schema):
        """The value with one part added, dropped, reordered or made afresh."""
        if isinstance(value, list) and value and "items" in schema and self.chance(0.8):
            index = self.random.randrange(len(value))
            item = self.changed(value[index], schema["items"])
            return self.pick(
                (value[::-1], value[1:], [*value[:index], item, *value[index + 1 :]], [item, *value])
            )
        if isinstance(value, dict) and (schema.keys() & {"properties", "additionalProperties"}):
            fields = schema.get("properties") or dict.fromkeys("ab", schema["additionalProperties"])
            name = self.pick(list(fields))
            rest = {key: item for key, item in value.items() if key != name}
            return rest if self.chance(0.15) else {**rest, name: self.changed(value.get(name), fields[name])}
        return self.value(schema)

    def with_odd_keyword(self, root):
        """A copy with one keyword set, which may or may not be allowed there. Rules would hide most."""
        root = without_rules(root)
        node = root
        while self.chance(0.8):
            inner = (
                *node.get("properties", {}).values(),
                node.get("items"),
                node.get("additionalProperties"),
            )
            node = self.pick([child for child in inner if child] or [node])
        node.update(copy.deepcopy(self.pick(FAULTY_KEYWORDS)))
        return root


def without_rules(value):
    if isinstance(value, dict):
        return {key: without_rules(item) for key, item in value.items() if key != RULES}
    return value
