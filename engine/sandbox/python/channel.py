"""JSON lines to the host, and the stream that steps print to."""

from __future__ import annotations

import io
import json
import os
from collections.abc import Callable
from typing import NoReturn

KEPT_TAIL = 2000
encode = json.JSONEncoder(check_circular=False).encode


def send(message: dict[str, object]) -> None:
    data = (encode(message) + "\n").encode()
    while data:
        data = data[os.write(1, data) :]


class Output(io.TextIOBase):
    """Sends each line as it is printed, so that it survives a kill. Past the cap, it keeps only the end."""

    def __init__(self, cap: int, flood: int, on_flood: Callable[[], NoReturn]) -> None:
        self._cap = cap
        self._flood = flood
        self._on_flood = on_flood
        self.begin(quiet=True)

    def begin(self, quiet: bool) -> None:
        self._quiet = quiet
        self._unsent = ""
        self._count = 0
        self.tail = ""

    @property
    def cut(self) -> int:
        return max(0, self._count - self._cap - len(self.tail))

    def write(self, text: str) -> int:
        room = self._cap - self._count
        self._count += len(text)
        if room > 0:
            self._unsent += text[:room]
            if "\n" in text or len(text) >= room:
                self.flush()
        if len(text) > room:
            self.tail = (self.tail + text[max(room, 0, len(text) - KEPT_TAIL) :])[-KEPT_TAIL:]
            if self._count > self._flood:
                self._on_flood()
        return len(text)

    def flush(self) -> None:
        if self._unsent and not self._quiet:
            send({"type": "output", "text": self._unsent})
        self._unsent = ""
