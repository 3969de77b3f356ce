"""Sends the host what a step draws, as a notebook shows it."""

from __future__ import annotations

import base64
import importlib.util
import io
import sys
from collections.abc import Callable, Sequence
from importlib.machinery import ModuleSpec
from types import ModuleType

PYPLOT = "matplotlib.pyplot"
LONGEST_SIDE = 2000


class Figures:
    """Also an import hook, which gives pyplot our `show` whichever backend the code chooses."""

    def __init__(self, send: Callable[[dict[str, object]], None], most: int, most_chars: int) -> None:
        self._send = send
        self._most = most
        self._most_chars = most_chars
        self._finding = False
        self.count = 0
        sys.meta_path.insert(0, self)

    def find_spec(self, name: str, path: Sequence[str] | None, target: ModuleType | None = None) -> ModuleSpec | None:
        if name != PYPLOT or self._finding:
            return None
        self._finding = True
        try:
            spec = importlib.util.find_spec(name)
        finally:
            self._finding = False
        if spec is None or spec.loader is None:
            return None
        load = spec.loader.exec_module

        def exec_module(module: ModuleType) -> None:
            load(module)
            # A plain function, since pyplot sets attributes on it.
            vars(module)["show"] = lambda *_, **__: self.show()

        spec.loader.exec_module = exec_module  # type: ignore[method-assign]
        return spec

    def show(self) -> None:
        """Sends every open figure, and closes it."""
        pyplot = sys.modules.get(PYPLOT)
        if pyplot is None:
            return
        try:
            for number in pyplot.get_fignums():
                if pyplot.figure(number).axes or pyplot.figure(number).images:
                    self.draw(pyplot.figure(number))
        finally:
            pyplot.close("all")

    def draw(self, value: object) -> bool:
        """Whether `value` is a figure or an image."""
        matplotlib = sys.modules.get("matplotlib.figure")
        if matplotlib and isinstance(value, matplotlib.Figure):
            file = io.BytesIO()
            dpi = min(value.dpi, LONGEST_SIDE / max(value.get_size_inches()))
            value.savefig(file, format="png", dpi=dpi, bbox_inches="tight")
            if PYPLOT in sys.modules:
                sys.modules[PYPLOT].close(value)
            png: object = file.getvalue()
        else:
            png = getattr(type(value), "_repr_png_", lambda _: None)(value)
        if not isinstance(png, bytes):
            return False
        self.count += 1
        text = base64.b64encode(png).decode()
        if self.count > self._most or len(text) > self._most_chars:
            print(f"[Picture {self.count} is not shown: too many, or too large. Save it as a file.]")
        else:
            self._send({"type": "picture", "base64": text})
        return True
