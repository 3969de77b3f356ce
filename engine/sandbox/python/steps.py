"""Screens and runs steps in one namespace, and words how each one ended."""

from __future__ import annotations

import ast
import builtins
import json
import os
import sys
from types import CodeType
from typing import TYPE_CHECKING, NoReturn

from answer import FINAL_ANSWER, OUR_FINAL_ANSWER, answer_text, pin_final_answer
from channel import Output, send
from guards import FORMAT_GUARD, GuardFormats, guarded_builtins
from rules import Refused, Rules
from screen import Offence, Screening, offence_on_line, split_lines

if TYPE_CHECKING:
    from tools import Reply

MOST_FRAMES = 8
MOST_ERROR_CHARS = 4000
NESTING_ERRORS = ("too many nested", "too many levels", "too many statically nested", "too complex")
TOO_DEEP = "The code is nested too deeply to parse. Split it into shorter statements."


class Answered(BaseException):
    """Ends the replay of a step whose answer a person sent back."""


class Steps:
    def __init__(self, rules: Rules, variables: dict[str, str], tools: list[str], without: list[str]) -> None:
        self._rules = rules
        self._screened = "screen" not in without
        self._replaying = False
        self._sources: dict[str, str] = {}
        self._ahead: dict[str, CodeType | list[Offence] | str] = {}
        self._output = Output(rules.limits["stdout_chars"], rules.limits["printed_chars"], self._flooded)
        sys.stdout = sys.stderr = self._output
        # dataclasses and typing look a class's module up by name.
        self._namespace = vars(sys.modules["__main__"])
        offered = {**vars(builtins), FORMAT_GUARD: getattr} if "guards" in without else guarded_builtins(rules)
        answering = dict.fromkeys([FINAL_ANSWER, OUR_FINAL_ANSWER], self._final_answer)
        if tools:
            from tools import tool_functions

            self._namespace.update(tool_functions(tools, rules.limits["argument_chars"], self._ask))
        self._namespace.update(variables, __builtins__={**offered, **answering})

    def handle(self, code: str, mode: str) -> None:
        """`mode` is run, replay (without output), screen (without running) or ahead (screen, and keep the result)."""
        self._output.begin(quiet=mode != "run")
        self._replaying = mode == "replay"
        name = f"<step {len(self._sources) + 1}>"
        prepared = self._ahead.pop(code, None) or self._prepare(code, name)
        # The screen reads the namespace, so nothing that it said outlives the next request.
        self._ahead.clear()
        if mode == "ahead":
            self._ahead[code] = prepared
        elif isinstance(prepared, str):
            self._reply("error", ran=False, error=prepared)
        elif isinstance(prepared, list):
            self._reply("refused", ran=False, offences=prepared)
        elif mode == "screen":
            self._reply("ok", ran=False)
        else:
            self._sources[name] = code
            self._execute(prepared)

    def _prepare(self, code: str, name: str) -> CodeType | list[Offence] | str:
        try:
            tree = ast.parse(code, name)
            screening = Screening(self._rules, code, tree, self._namespace)
            if screening.offences and self._screened:
                return screening.offences
            if FINAL_ANSWER in code:
                pin_final_answer(tree)
            source = GuardFormats().visit(tree) if screening.uses_format else tree
            compiled: CodeType = compile(source, name, "exec", dont_inherit=True)
            return compiled
        except (RecursionError, MemoryError):
            return TOO_DEEP
        except SyntaxError as error:
            if any(words in error.msg for words in NESTING_ERRORS):
                return TOO_DEEP
            message = f"this is not valid Python: {error.msg}"[:300]
            return [offence_on_line("syntax_error", message, code, error.lineno or 1, (error.offset or 1) - 1)]
        except ValueError as error:
            return [offence_on_line("syntax_error", f"this is not valid Python: {error}"[:300], code, 1)]

    def _execute(self, compiled: CodeType) -> None:
        try:
            exec(compiled, self._namespace)
        except Answered:
            self._reply("ok")
        except Refused as refusal:
            lines = [line for name, line, _ in self._own_frames(refusal) if name == compiled.co_filename]
            code = self._sources[compiled.co_filename]
            offence = offence_on_line(refusal.rule, str(refusal)[:300], code, lines[-1] if lines else 1)
            self._reply("refused", offences=[offence])
        except MemoryError as error:
            error.__traceback__ = None
            self._namespace.clear()
            self._end("error", error=f"MemoryError: the step needed more than {self._rules.limits['mem_mb']} MB.")
        except BaseException as error:
            self._reply("error", error=self._traceback(error))
        else:
            self._reply("ok")

    def _own_frames(self, error: BaseException) -> list[tuple[str, int, str]]:
        frames = []
        entry = error.__traceback__
        while entry is not None:
            code = entry.tb_frame.f_code
            if code.co_filename in self._sources:
                frames.append((code.co_filename, entry.tb_lineno or 1, code.co_name))
            entry = entry.tb_next
        return frames

    def _traceback(self, error: BaseException) -> str:
        lines = ["Traceback (most recent call last):"]
        current = f"<step {len(self._sources)}>"
        for name, line, function in list(dict.fromkeys(self._own_frames(error)))[-MOST_FRAMES:]:
            place = f"line {line}" if name == current else f"line {line} of an earlier step"
            lines.append(f"  {place}" if function == "<module>" else f"  {place}, in {function}")
            lines.append(f"    {split_lines(self._sources[name])[line - 1].strip()[:200]}")
        try:
            said = str(error)[:MOST_ERROR_CHARS]
        except BaseException:
            said = "(its message could not be read)"
        # Without this, a small model sends the same code again.
        if forgotten := [name for name in self._rules.imports if said == f"name '{name}' is not defined"]:
            said += f". Add `import {forgotten[0]}`."
        lines.append(f"{type(error).__name__}: {said}" if said else type(error).__name__)
        return "\n".join(lines)

    def _final_answer(self, answer: object) -> NoReturn:
        if self._replaying:
            raise Answered
        # One character over the limit, so that the host can say that it was cut.
        self._end("ok", answer=answer_text(answer)[: self._rules.limits["answer_chars"] + 1])

    def _ask(self, call: dict[str, object]) -> Reply:
        self._output.flush()
        send(call)
        reply: Reply = json.loads(sys.stdin.buffer.readline().decode())
        return reply

    def _flooded(self) -> NoReturn:
        self._end("error", error=f"The step printed more than {self._rules.limits['printed_chars']:,} characters.")

    def _end(self, status: str, **fields: object) -> NoReturn:
        """Replies and exits on the spot, so that no `except` or `finally` in the step can carry on."""
        self._reply(status, exiting=True, **fields)
        os._exit(0)

    def _reply(self, status: str, **fields: object) -> None:
        self._output.flush()
        send({"type": "done", "status": status, "cut": self._output.cut, "tail": self._output.tail, **fields})
