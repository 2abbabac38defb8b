"""Users' text stays text."""

import json
import re

# Control characters, line separators and the marks that reorder text on screen.
_INVISIBLE = re.compile("[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]")
# GitHub's runner takes a line that starts with `::` for a command, however far it is indented.
_WORKFLOW_COMMAND = re.compile(r"^([^\S\n]*)::", re.MULTILINE)


def printable(text: str) -> str:
    """One line that a terminal shows as it is, and that a CI runner takes for no command."""
    text = _INVISIBLE.sub(lambda found: found[0].encode("unicode_escape").decode(), text)
    return text.replace("##[", "#\\x23[")


def without_commands(text: str) -> str:
    return _WORKFLOW_COMMAND.sub(r"\1\\::", text) if "::" in text else text


def json_text(value: object) -> str:
    """JSON in ASCII. An escape breaks up `##[`, which GitHub's runner takes for a command."""
    return json.dumps(value).replace("##[", "#\\u0023[") + "\n"
