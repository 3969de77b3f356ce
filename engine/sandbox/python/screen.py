"""Reads a step's syntax tree against the rules, and lists every offence."""

from __future__ import annotations

import ast
import re
from collections.abc import Container
from typing import TypedDict

from rules import Rules

MOST_OFFENCES = 200
CONSTRUCT_RULES = {"ClassDef": "class", "With": "with", "Match": "match", "Global": "global"}
CONSTRUCT_WORDS = {
    "AsyncFunctionDef": "async def",
    "AsyncFor": "async for",
    "AsyncWith": "async with",
    "Await": "await",
    "TryStar": "except*",
    "TypeAlias": "type",
    **CONSTRUCT_RULES,
}
# These occur only inside a match or a with statement, which is judged as a whole.
PARTS = {"match_case", "withitem"} | {
    "Match" + kind for kind in "Value Singleton Sequence Mapping Class Star As Or".split()
}
NAME_FIELDS = {
    "Name": "id",
    "arg": "arg",
    "keyword": "arg",
    "alias": "asname",
    "MatchMapping": "rest",
    **dict.fromkeys(["FunctionDef", "AsyncFunctionDef", "ClassDef", "ExceptHandler", "MatchAs", "MatchStar"], "name"),
}
LEAF_FIELDS = {"ctx", "op", "ops", "kind", "type_comment", "type_ignores"}


class Offence(TypedDict):
    rule: str
    message: str
    line: int
    column: int
    end_line: int
    end_column: int


def split_lines(code: str) -> list[str]:
    return re.split(r"\r\n|\r|\n", code)


def utf16_length(text: str) -> int:
    return len(text.encode("utf-16-le", "replace")) // 2


def offence_on_line(rule: str, message: str, code: str, line: int, start: int = 0) -> Offence:
    """An offence from character `start` to the end of its line."""
    lines = split_lines(code)
    line = max(1, min(line, len(lines)))
    text = lines[line - 1]
    column = utf16_length(text[: max(0, min(start, len(text) - 1))]) + 1
    return Offence(
        rule=rule, message=message, line=line, column=column, end_line=line, end_column=utf16_length(text) + 1
    )


def is_main_guard(node: ast.Compare) -> bool:
    sides = [node.left, *node.comparators]
    return (
        len(sides) == 2
        and any(isinstance(side, ast.Name) and side.id == "__name__" for side in sides)
        and any(isinstance(side, ast.Constant) and side.value == "__main__" for side in sides)
    )


def binds(tree: ast.AST, name: str) -> bool:
    return any(
        (isinstance(node, ast.Name) and node.id == name and isinstance(node.ctx, ast.Store))
        or (isinstance(node, ast.arg) and node.arg == name)
        or (isinstance(node, ast.FunctionDef) and node.name == name)
        for node in ast.walk(tree)
    )


class Screening:
    """One walk over one step. It keeps its own stack, so deep code cannot exhaust Python's."""

    def __init__(self, rules: Rules, code: str, tree: ast.AST, defined: Container[str]) -> None:
        self.rules = rules
        self.code = code
        self.tree = tree
        self.defined = defined
        self.offences: list[Offence] = []
        self.uses_format = False
        self._shadowed: dict[str, bool] = {}
        stack = [tree]
        while stack and len(self.offences) < MOST_OFFENCES:
            node = stack.pop()
            if isinstance(node, ast.Constant) or (isinstance(node, ast.Compare) and is_main_guard(node)):
                continue
            self._judge(node)
            for field in node._fields:
                if field not in LEAF_FIELDS:
                    child = getattr(node, field, None)
                    if isinstance(child, ast.AST):
                        stack.append(child)
                    elif isinstance(child, list):
                        stack.extend([item for item in reversed(child) if isinstance(item, ast.AST)])
        self.offences.sort(key=lambda offence: (offence["line"], offence["column"]))

    def _judge(self, node: ast.AST) -> None:
        kind = type(node).__name__
        if kind not in self.rules.nodes and kind not in PARTS:
            message = f"`{CONSTRUCT_WORDS.get(kind, kind)}` is outside the restricted syntax"
            self._add(CONSTRUCT_RULES.get(kind, "construct"), message, node)
        if kind in NAME_FIELDS:
            self._judge_name(getattr(node, NAME_FIELDS[kind]), node)
        if isinstance(node, ast.Name):
            return
        if isinstance(node, ast.Attribute):
            self.uses_format |= node.attr in ("format", "format_map")
            own = isinstance(node.value, ast.Name) and node.value.id in ("self", "cls", "other")
            self._judge_attribute(node.attr, node, own)
        elif isinstance(node, ast.Import):
            for alias in node.names:
                self._judge_import(alias.name, node)
        elif isinstance(node, ast.ImportFrom):
            self._judge_import("." * node.level + (node.module or ""), node)
        elif isinstance(node, (ast.FunctionDef, ast.ClassDef)) and not self.rules.extended:
            for decorator in node.decorator_list:
                self._add("decorator", "a decorator is not allowed in the restricted syntax", decorator)
        elif isinstance(node, (ast.BinOp, ast.AugAssign)) and isinstance(node.op, ast.MatMult):
            self._add("construct", "`@` is outside the restricted syntax", node)
        elif kind == "MatchClass":
            for name in getattr(node, "kwd_attrs", ()):
                self._judge_attribute(name, node, own=False)

    def _is_private(self, name: str, own: bool) -> bool:
        if not name.startswith("_") or name in self.rules.special_methods:
            return False
        return not (self.rules.extended and own and not name.startswith("__"))

    def _judge_name(self, name: str | None, node: ast.AST) -> None:
        if name is None or name == "_":
            return
        if name in self.rules.refused_names:
            if not self._is_own_variable(name, node):
                self._add("name", f"the name `{name}` is not allowed", node, name)
        elif self._is_private(name, own=True):
            self._add("private_name", f"the private name `{name}` is not allowed", node, name)

    def _is_own_variable(self, name: str, node: ast.AST) -> bool:
        if name not in self.rules.shadowable_names:
            return False
        if name not in self._shadowed:
            self._shadowed[name] = name in self.defined or binds(self.tree, name)
        return self._shadowed[name] or isinstance(node, ast.keyword)

    def _judge_attribute(self, name: str, node: ast.AST, own: bool) -> None:
        if name in self.rules.frame_attributes:
            self._add("frame_attribute", f"the attribute `{name}` is not allowed", node, name)
        elif self._is_private(name, own):
            self._add("private_attribute", f"the private attribute `{name}` is not allowed", node, name)

    def _judge_import(self, name: str, node: ast.AST) -> None:
        if name.split(".")[0] not in self.rules.imports:
            self._add("import", f"importing `{name}` is not allowed", node)

    def _add(self, rule: str, message: str, node: ast.AST, word: str = "") -> None:
        """Marks `word` where it can be found in the node, and otherwise the node's first line."""
        is_attribute = isinstance(node, ast.Attribute)
        line: int = getattr(node, "end_lineno" if is_attribute else "lineno", 1)
        raw = split_lines(self.code)[line - 1].encode("utf-8", "replace")
        start: int = getattr(node, "col_offset", 0) if getattr(node, "lineno", 1) == line else 0
        end: int = getattr(node, "end_col_offset", 0) if getattr(node, "end_lineno", 0) == line else len(raw)
        found = (raw.rfind if is_attribute else raw.find)(word.encode(), start, end) if word else -1
        if found >= 0:
            start, end = found, found + len(word.encode())
        column, end_column = (utf16_length(raw[:offset].decode("utf-8", "ignore")) + 1 for offset in (start, end))
        self.offences.append(
            Offence(rule=rule, message=message[:300], line=line, column=column, end_line=line, end_column=end_column)
        )
