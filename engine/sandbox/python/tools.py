"""An agent's tools as functions. The host binds the arguments, takes each call through the gate, and makes it."""

from __future__ import annotations

import json
from collections.abc import Callable
from typing import TypedDict

from answer import Writer

# No double needs more to be told from its neighbours.
FLOAT_DIGITS = 17


class Reply(TypedDict, total=False):
    text: str
    json: str
    raises: str
    message: str
    code: str


class ToolError(Exception):
    """A call gave no result."""

    code = ""


class ToolRefused(ToolError):
    """The call was not made."""


class ToolFailed(ToolError):
    """The tool reported a failure."""


class ToolOutcomeUnknown(ToolError):
    """The call may or may not have happened."""


ERRORS = {kind.__name__: kind for kind in (ToolError, ToolRefused, ToolFailed, ToolOutcomeUnknown)}


def number(text: str) -> object:
    """A float, unless that would lose digits."""
    digits = text.lower().partition("e")[0].replace(".", "").strip("-0")
    if not digits or (len(digits) <= FLOAT_DIGITS and 1e-307 < abs(float(text)) < 1e308):
        return float(text)
    from decimal import Decimal

    return Decimal(text)


def tool_functions(names: list[str], most_chars: int, ask: Callable[[dict[str, object]], Reply]) -> dict[str, object]:
    """What a step finds by name: the functions, and the exceptions that they raise."""

    def function_for(name: str) -> Callable[..., object]:
        def call(*args: object, **kwargs: object) -> object:
            positional, named = (Writer("arguments", name).write(part) for part in (args, kwargs))
            if len(positional) + len(named) > most_chars:
                raise ValueError(f"The arguments of {name} may have {most_chars:,} characters.")
            reply = ask({"type": "call", "name": name, "arguments": f"[{positional}, {named}]"})
            if "raises" not in reply:
                return json.loads(reply["json"], parse_float=number) if "json" in reply else reply["text"]
            if reply["raises"] not in ERRORS:
                raise TypeError(reply["message"])
            error = ERRORS[reply["raises"]](reply["message"])
            error.code = reply["code"]
            raise error

        call.__name__ = call.__qualname__ = name
        return call

    for kind in ERRORS.values():
        # Tracebacks and pickle name a class by its module.
        kind.__module__ = "__main__"
    return {**ERRORS, **{name: function_for(name) for name in names}}
