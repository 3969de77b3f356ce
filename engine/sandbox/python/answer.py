"""Writes an answer as text or JSON with nothing lost, or says where that cannot be done."""

from __future__ import annotations

import ast
import json
import math
import sys
from collections.abc import Iterator, Mapping, MappingView, Sequence, Set
from typing import TYPE_CHECKING, NoReturn, cast

if TYPE_CHECKING:
    from decimal import Decimal
    from fractions import Fraction

MOST_KEYS_SHOWN = 12
quoted = json.JSONEncoder(ensure_ascii=False).encode
FINAL_ANSWER = "final_answer"
# The screen refuses this name, so no step can rebind it.
OUR_FINAL_ANSWER = "__final_answer__"


def pin_final_answer(tree: ast.AST) -> None:
    """An agent that once took the name for a variable or a function of its own could otherwise never finish."""
    nodes = list(ast.walk(tree))
    if any(isinstance(node, ast.FunctionDef) and node.name == FINAL_ANSWER for node in nodes):
        return
    for node in nodes:
        if isinstance(node, ast.Call) and isinstance(node.func, ast.Name) and node.func.id == FINAL_ANSWER:
            node.func.id = OUR_FINAL_ANSWER


def is_a(value: object, module: str, name: str) -> bool:
    """Without importing the module, which would slow the start of every child."""
    return isinstance(value, getattr(sys.modules.get(module), name, ()))


def integer_text(value: int) -> str:
    try:
        return int.__repr__(value)
    except ValueError:
        # Python refuses to write more than 4,300 digits, and Decimal does not.
        from decimal import Decimal

        return str(Decimal(value))


def decimal_text(value: Decimal) -> str:
    """As a float is written, where that is the same number."""
    short = repr(float(value))
    return short if type(value)(short) == value else str(value)


def as_decimal(value: Fraction) -> Decimal | None:
    """None when its digits never end."""
    from decimal import MAX_EMAX, MIN_EMIN, Context, Inexact

    digits = value.numerator.bit_length() + value.denominator.bit_length()
    try:
        return Context(digits, Emin=MIN_EMIN, Emax=MAX_EMAX, traps=[Inexact]).divide(value.numerator, value.denominator)
    except Inexact:
        return None


def is_finite(value: object) -> bool:
    if isinstance(value, float):
        return math.isfinite(value)
    return not is_a(value, "decimal", "Decimal") or cast("Decimal", value).is_finite()


class Writer:
    """Lays JSON out as json.dumps does, which cannot be given a number's digits."""

    # Full Python replaces this, to take the values of numpy and pandas.
    plain = staticmethod(lambda value: value)

    def __init__(self, subject: str = "answer", function: str = FINAL_ANSWER) -> None:
        self._subject = subject
        self._function = function
        self._path: list[object] = []
        self._inside: set[int] = set()

    def write(self, value: object) -> str:
        value = self.plain(value)
        if isinstance(value, str):
            return self._string(value)
        if value is None or isinstance(value, bool):
            return quoted(value)
        if isinstance(value, int):
            return integer_text(value)
        if isinstance(value, (bytes, bytearray)):
            self._refuse("is bytes", "Use .decode() or .hex().")
        if not isinstance(value, (Mapping, Sequence, Set, MappingView)) and not is_a(value, "array", "array"):
            return self._single(value)
        if id(value) in self._inside:
            self._refuse("contains itself", "Leave the inner reference out.")
        self._inside.add(id(value))
        parts = []
        for place, label, item in self._members(value):
            self._path.append(place)
            parts.append(label + self.write(item))
            self._path.pop()
        self._inside.remove(id(value))
        return ("{%s}" if isinstance(value, Mapping) else "[%s]") % ", ".join(parts)

    def _members(self, value: object) -> Iterator[tuple[object, str, object]]:
        if not isinstance(value, Mapping):
            items = cast("Sequence[object]", value)
            for index, item in enumerate(sorted(items, key=repr) if isinstance(value, (set, frozenset)) else items):
                yield index, "", item
            return
        names: set[str] = set()
        for key, item in value.items():
            name = self._key(self.plain(key))
            if name in names:
                self._refuse(f"has two keys that are both written {name[:100]}", "Rename one, or merge their values.")
            names.add(name)
            yield key, f"{name}: ", item

    def _key(self, key: object) -> str:
        if isinstance(key, str):
            return self._string(key)
        if not is_finite(key):
            self._refuse(f"has a key that is {key}", "Use a string for it.")
        if key is None or isinstance(key, (int, float)):
            return quoted(self.write(key))
        if isinstance(key, (tuple, frozenset, bytes)) or not has_text(key):
            self._refuse(f"has a {type(key).__name__} as a key", "Make each key one string, or give a list of dicts.")
        return self._string(str(key))

    def _single(self, value: object) -> str:
        if not is_finite(value):
            self._refuse(f"is {value}", "Check how it was worked out. If it is meant, give None or a string there.")
        if isinstance(value, float):
            return float.__repr__(value)
        if is_a(value, "decimal", "Decimal"):
            return decimal_text(cast("Decimal", value))
        if is_a(value, "fractions", "Fraction"):
            exact = as_decimal(cast("Fraction", value))
            if exact is None:
                self._refuse("is a fraction with endless decimals", "Use float(x) to round it, or str(x) to keep it.")
            return decimal_text(exact)
        if isinstance(value, Iterator):
            self._refuse("is an iterator", "Use list(x).")
        if callable(value):
            self._refuse("is a function or a class", "Call it, and give its result.")
        if not has_text(value):
            self._refuse(f"is an object of type {type(value).__name__}", "Give its data as a dict or a list.")
        return self._string(str(value))

    def _string(self, text: str) -> str:
        written = quoted(text)
        try:
            # Joins the halves of a pair that were written apart.
            return written if written.isascii() else written.encode("utf-16", "surrogatepass").decode("utf-16")
        except UnicodeError:
            self._refuse("holds half of a surrogate pair", "Remove it, or write the whole character.")

    def _refuse(self, fault: str, remedy: str) -> NoReturn:
        place = "".join(f"[{repr(key)[:100]}]" for key in self._path[:MOST_KEYS_SHOWN])
        place += "..." if len(self._path) > MOST_KEYS_SHOWN else ""
        again = f"Then call {self._function} again."
        raise ValueError(f"{self._subject}{place} {fault}, which JSON cannot hold. {remedy} {again}")


def has_text(value: object) -> bool:
    """A date has a text of its own. A bare object has only its address."""
    return any("__str__" in vars(kind) or "__repr__" in vars(kind) for kind in type(value).__mro__[:-1])


def answer_text(value: object) -> str:
    try:
        written = Writer().write(value)
    except RecursionError:
        raise ValueError("answer is nested too deeply. Flatten it, then call final_answer again.") from None
    # Text, or a date that became text, is given without JSON's quotes.
    return str(json.loads(written)) if written.startswith('"') else written
