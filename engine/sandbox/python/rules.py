"""The rules as the host sends them. They are defined in rules.ts."""

from __future__ import annotations

from typing import TypedDict


class RulesMessage(TypedDict):
    extended: bool
    imports: list[str]
    nodes: list[str]
    refused_names: list[str]
    shadowable_names: list[str]
    frame_attributes: list[str]
    special_methods: list[str]
    withheld: dict[str, list[str]]
    only: dict[str, list[str]]
    audit_refuses: list[str]
    limits: dict[str, int]


class Rules:
    def __init__(self, message: RulesMessage) -> None:
        self.extended = message["extended"]
        self.imports = frozenset(message["imports"])
        self.nodes = frozenset(message["nodes"])
        self.refused_names = frozenset(message["refused_names"])
        self.shadowable_names = frozenset(message["shadowable_names"])
        self.frame_attributes = frozenset(message["frame_attributes"])
        self.special_methods = frozenset(message["special_methods"])
        self.withheld = message["withheld"]
        self.only = message["only"]
        self.audit_refuses = tuple(message["audit_refuses"])
        self.limits = message["limits"]


class Refused(BaseException):
    """Not an Exception, so that a step's `except Exception` does not hide the refusal."""

    def __init__(self, rule: str, why: str) -> None:
        super().__init__(f"G6 refused: {why}")
        self.rule = rule
