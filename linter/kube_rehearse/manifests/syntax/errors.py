"""Why a text cannot be read, and the limits past which we refuse to."""

MAX_FILE_BYTES = 64 * 2**20
MAX_DEPTH = 128
MAX_ALIASED_VALUES = 1_000_000
MAX_ALIAS_GROWTH = 100
"""How many times larger than it is written aliases may make a document."""


class ParseError(Exception):
    """Its message never quotes the text, which may be a Secret's. Lines and columns count from 0."""

    def __init__(self, message: str, line: int = 0, column: int = 0) -> None:
        super().__init__(message)
        self.message = message
        self.line = line
        self.column = column


class LimitError(ParseError):
    """The text may be well formed, and is more than we are willing to read."""


def too_deep(line: int = 0, column: int = 0) -> LimitError:
    return LimitError(f"values are nested more than {MAX_DEPTH} deep", line, column)
