"""The child of full Python: runs steps as a notebook runs cells. The operating system has confined it already."""

from __future__ import annotations

import ast
import contextlib
import importlib
import io
import linecache
import os
import re
import sys
import sysconfig
from collections.abc import Coroutine
from types import CodeType, ModuleType
from typing import TYPE_CHECKING, NoReturn, TypedDict, cast

from answer import FINAL_ANSWER, OUR_FINAL_ANSWER, Writer, answer_text, pin_final_answer
from errors import columns_text, missing_package, traceback_text
from figures import Figures
from link import Link
from tables import plain
from tools import tool_functions

if TYPE_CHECKING:
    from asyncio import AbstractEventLoop

# inspect.CO_COROUTINE, without the time that it takes to import.
AWAITS = 0x80


class Setup(TypedDict):
    variables: dict[str, str]
    tools: list[str]
    limits: dict[str, int]


class Answered(BaseException):
    """Unwinds the step, so that its `with` blocks close their files."""


def compile_step(code: str, name: str) -> list[CodeType]:
    """Its statements, then its last expression if it ends in one."""
    code = re.sub(r"(?m)^%matplotlib\b.*", "", code)
    lines = io.StringIO(code, newline=None).readlines()
    linecache.cache[name] = (len(code), None, lines, name)
    # Not ast.parse, whose own frame would show in the traceback of a syntax error.
    tree = cast(ast.Module, compile(code, name, "exec", ast.PyCF_ONLY_AST, dont_inherit=True))
    pin_final_answer(tree)
    parts: list[tuple[ast.Module | ast.Expression, str]] = [(tree, "exec")]
    if tree.body and isinstance(last := tree.body[-1], ast.Expr) and not code.rstrip().endswith(";"):
        tree.body.pop()
        parts.append((ast.Expression(last.value), "eval"))
    return [compile(part, name, mode, ast.PyCF_ALLOW_TOP_LEVEL_AWAIT, dont_inherit=True) for part, mode in parts]


class Notebook:
    def __init__(self, setup: Setup, link: Link) -> None:
        self._link = link
        self._limits = limits = setup["limits"]
        self._workspace = os.getcwd()
        self._figures = Figures(link.send, limits["pictures"], limits["picture_chars"])
        self._loop: AbstractEventLoop | None = None
        self._answer: str | None = None
        # pickle and multiprocessing find a step's classes and functions by this module's name.
        sys.modules["__main__"] = ModuleType("__main__")
        self._namespace = vars(sys.modules["__main__"])
        self._namespace.update(
            dict.fromkeys([FINAL_ANSWER, OUR_FINAL_ANSWER], self._final_answer), display=self._display
        )
        self._namespace.update(tool_functions(setup["tools"], limits["argument_chars"], link.ask))
        self._namespace.update(setup["variables"])

    def run(self, code: str, name: str) -> dict[str, object]:
        self._answer = None
        self._figures.count = 0
        # An earlier step may have written a module.
        importlib.invalidate_caches()
        parts: list[CodeType] = []
        failure: BaseException | None = None
        try:
            parts = compile_step(code, name)
            for part in parts:
                value = eval(part, self._namespace)
                value = self._await(value) if part.co_flags & AWAITS else value
            if value is not None:
                self._display(value)
        except SystemExit as error:
            failure = error if error.code else None
        except BaseException as error:
            failure = error
        if self._link.forked:
            os._exit(0 if failure is None else 1)
        try:
            self._figures.show()
        except Exception as error:
            failure = failure or error
        self._flush()
        done: dict[str, object] = {"type": "done", "ran": bool(parts)}
        if self._answer is not None or failure is None:
            return {**done, "answer": self._answer}
        words = traceback_text(failure, self._workspace) + columns_text(failure, self._namespace)
        return {**done, "error": words, "missing": missing_package(failure)}

    def _await(self, work: Coroutine[object, object, object]) -> object:
        """One loop serves every step, and runs only for those that await, so that the others can call asyncio.run."""
        import asyncio

        self._loop = self._loop or asyncio.new_event_loop()
        return self._loop.run_until_complete(work)

    def _display(self, *values: object) -> None:
        for value in values:
            if not self._figures.draw(value):
                print(repr(value))

    def _flush(self) -> None:
        """A file that a step left open would lose its end, since the child is killed when the task is done."""
        for value in [*self._namespace.values(), sys.stdout, sys.stderr]:
            if type(value) in (io.TextIOWrapper, io.BufferedWriter):
                with contextlib.suppress(OSError, ValueError):
                    value.flush()

    def _final_answer(self, answer: object) -> NoReturn:
        if self._answer is None:
            # One character over the limit, so that the host can say that it was cut.
            self._answer = answer_text(answer)[: self._limits["answer_chars"] + 1]
        raise Answered


def open_workspace() -> None:
    """Its modules come after Python's own and before installed packages, and none of ours takes their names."""
    for name, module in list(sys.modules.items()):
        if getattr(module, "__holdpoint__", False):
            del sys.modules[name]
    packages = sysconfig.get_path("purelib")
    sys.path.insert(sys.path.index(packages) if packages in sys.path else len(sys.path), os.getcwd())


def main(setup: Setup) -> None:
    link = Link()
    Writer.plain = staticmethod(plain)
    if sys.version_info >= (3, 14) or sys.platform == "darwin":
        import multiprocessing.context

        # Only a forked worker has the functions that steps define. This leaves set_start_method to the code.
        vars(vars(multiprocessing.context)["_default_context"])["_default_context"] = multiprocessing.get_context(
            "fork"
        )
    open_workspace()
    notebook = Notebook(setup, link)
    request = link.next_step({"type": "ready"})
    while True:
        request = link.next_step(notebook.run(request["code"], request["name"]), request["mark"])
