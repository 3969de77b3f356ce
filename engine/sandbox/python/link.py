"""Full Python's line to the host, which nothing that a step prints or starts can write to."""

from __future__ import annotations

import itertools
import json
import os
import threading
from typing import TypedDict, cast

from tools import Reply


class Request(TypedDict):
    code: str
    name: str
    # Written after the step's output, so that the host knows when it has all of it.
    mark: str


def write_all(descriptor: int, text: str) -> None:
    data = memoryview(text.encode())
    while data:
        data = data[os.write(descriptor, data) :]


class Link:
    """Moves the host's pipes to descriptors that no program inherits. Both outputs then go where errors went."""

    def __init__(self) -> None:
        self._pid = os.getpid()
        self._in = os.fdopen(os.dup(0), "rb")
        self._out, self._output = os.dup(1), os.dup(2)
        os.dup2(2, 1)
        with open(os.devnull, "rb") as nothing:
            os.dup2(nothing.fileno(), 0)
        # Held between steps and during a call, so that a step's threads take turns.
        self._turn = threading.RLock()
        self._ids = itertools.count(1)

    @property
    def forked(self) -> bool:
        return os.getpid() != self._pid

    def send(self, message: dict[str, object]) -> None:
        if not self.forked:
            with self._turn:
                write_all(self._out, json.dumps(message) + "\n")

    def ask(self, call: dict[str, object]) -> Reply:
        if self.forked:
            raise RuntimeError("Only the step's own process can call a tool. Its threads can.")
        with self._turn:
            number = next(self._ids)
            self.send({**call, "id": number})
            return cast(Reply, self._read(number))

    def next_step(self, message: dict[str, object], mark: str = "") -> Request:
        with self._turn:
            write_all(self._output, mark)
            self.send(message)
            return cast(Request, self._read(None))

    def _read(self, number: int | None) -> object:
        """Passes over the reply to a call that a signal's handler broke off."""
        for line in self._in:
            message = json.loads(line)
            if message.get("id") == number:
                return message
        os._exit(0)
