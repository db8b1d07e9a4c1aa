"""The exceptions and the warning."""

import json
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, ClassVar

from . import _native


class ImageWarning(UserWarning):
    """What the tools give in `meta.warnings`, such as that a file is truncated."""


class Error(Exception):
    """A call gave no result. The next one works. `details` has the limit, setting or argument at fault, if any."""

    code: ClassVar[str] = "INTERNAL_ERROR"

    def __init__(self, message: str, details: dict[str, Any] | None = None) -> None:
        super().__init__(message)
        self.details = details or {}


class InvalidInput(Error, ValueError):
    """A bad argument, a missing file, an unsupported format, or something over a limit."""

    code = "INVALID_INPUT"


class ParseError(Error):
    """A known format that cannot be read."""

    code = "PARSE_ERROR"


class Timeout(Error, TimeoutError):
    """An analysis took longer than REQUEST_TIMEOUT."""

    code = "TIMEOUT"


@contextmanager
def typed() -> Iterator[None]:
    """Turns what the native module raises into the classes above."""
    try:
        yield
    except _native.Failure as failure:
        error = json.loads(failure.args[0])
        kind = next((known for known in (InvalidInput, ParseError, Timeout) if known.code == error["code"]), Error)
        raise kind(
            error["message"], {name: value for name, value in error["details"].items() if value is not None}
        ) from None
    except ValueError as error:
        raise InvalidInput(str(error)) from None
