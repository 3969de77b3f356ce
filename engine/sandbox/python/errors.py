"""Words an exception from a step of full Python."""

from __future__ import annotations

import os
import re
import sys
import traceback
from collections.abc import Iterator

MOST_FRAMES = 10
MOST_CHAINED = 3
PANDAS_MISSES = r"(?:`Import |Missing optional dependency ')(\w+)"
MOST_MESSAGE_CHARS = 3000
MOST_TABLES = 5
MOST_COLUMNS_CHARS = 500


def chain_of(error: BaseException) -> Iterator[BaseException]:
    """The error, then what led to it."""
    link: BaseException | None = error
    for _ in range(MOST_CHAINED):
        if link is not None:
            yield link
            link = link.__cause__ or (None if link.__suppress_context__ else link.__context__)


def one_traceback(error: BaseException, workspace: str) -> str:
    """Keeps the frames of the steps and the workspace. Of a library's, only the last says much."""
    frames = [frame for frame in traceback.extract_tb(error.__traceback__) if "<holdpoint " not in frame.filename]
    own = ("<step ", workspace + os.sep)
    kept = [frame for frame in frames if frame.filename.startswith(own) or frame is frames[-1]]
    places = [
        f"  {frame.filename.removeprefix(own[1]).strip('<>')[-200:]}, line {frame.lineno}"
        + ("" if frame.name == "<module>" else f", in {frame.name[:100]}")
        + (f"\n    {frame.line[:200]}" if frame.line else "")
        for frame in kept
    ]
    said = "".join(traceback.format_exception_only(type(error), error)).rstrip()[:MOST_MESSAGE_CHARS]
    return "\n".join(["Traceback (most recent call last):", *list(dict.fromkeys(places))[-MOST_FRAMES:], said])


def traceback_text(error: BaseException, workspace: str) -> str:
    return "\n\nThat led to:\n".join(one_traceback(link, workspace) for link in reversed(list(chain_of(error))))


def columns_text(error: BaseException, variables: dict[str, object]) -> str:
    """pandas says only which name it lacks. A small model that guessed the name then keeps to it."""
    table_type = getattr(sys.modules.get("pandas"), "DataFrame", None)
    if not isinstance(error, KeyError):
        return ""
    columns = {name: getattr(value, "columns", ()) for name, value in variables.items() if type(value) is table_type}
    return "".join(
        f". The columns of {name[:100]} are {repr(list(names[:MOST_COLUMNS_CHARS]))[:MOST_COLUMNS_CHARS]}"
        for name, names in list(columns.items())[-MOST_TABLES:]
    )


def missing_package(error: BaseException) -> str | None:
    """A library may raise an error of its own, with the real one as its cause or only the name in its words."""
    names = [link.name or "" for link in chain_of(error) if isinstance(link, ModuleNotFoundError)]
    names += re.findall(PANDAS_MISSES, str(error)) if type(error) is ImportError else []
    return next((name[:100] for name in names if name.isascii() and name.isidentifier()), None)
