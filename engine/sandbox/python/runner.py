"""The child: confines itself, says so, and only then reads steps."""

from __future__ import annotations

import json
import random
import signal
import sys
import warnings
from types import ModuleType
from typing import TypedDict

from channel import send
from confine import confine, limit_resources, readable_paths
from guards import install_audit_hook
from rules import Rules, RulesMessage
from steps import Steps

# A step gets the depth that a plain script would have.
RECURSION_LIMIT = 1010


class Setup(TypedDict):
    rules: RulesMessage
    variables: dict[str, str]
    tools: list[str]
    seed: int
    canary: str
    host_pid: int
    # Layers that a test switches off, to try the ones beneath.
    without: list[str]


def seed_everything(seed: int) -> None:
    """A generator that is given no seed takes one from ours, so that a replay draws the same numbers."""
    seeds = random.Random(f"{seed} others")
    real_seed = random.Random.seed

    def repeatable_seed(self: random.Random, a: int | None = None, version: int = 2) -> None:
        real_seed(self, seeds.getrandbits(64) if a is None else a, version)

    random.seed(seed)
    random.Random.seed = repeatable_seed  # type: ignore[method-assign, assignment]
    random.seed = vars(random)["_inst"].seed


def main(setup: Setup) -> None:
    # Ctrl-C at a terminal reaches this process too, and is the host's to act on.
    signal.signal(signal.SIGINT, signal.SIG_IGN)
    warnings.simplefilter("ignore")
    sys.setrecursionlimit(RECURSION_LIMIT)
    rules = Rules(setup["rules"])
    seed_everything(setup["seed"])
    readable = readable_paths()
    memory_capped = limit_resources(rules.limits["mem_mb"])
    isolation = confine(readable, setup["canary"], setup["host_pid"], setup["without"])
    if "audit" not in setup["without"]:
        install_audit_hook(rules, readable)
    sys.modules["__main__"] = ModuleType("__main__")
    steps = Steps(rules, setup["variables"], setup["tools"], setup["without"])
    send({"type": "ready", "isolation": isolation, "memory_capped": memory_capped})
    for line in sys.stdin.buffer:
        request = json.loads(line.decode())
        steps.handle(request["code"], request["mode"])
