"""What running code can reach: its built-ins, views of modules, format strings and audited events."""

from __future__ import annotations

import _string
import ast
import builtins
import importlib
import os
import re
import sys
from collections.abc import Callable, Iterable
from types import ModuleType
from typing import NoReturn

from rules import Refused, Rules

SUBMODULES = {"collections.abc", "json.decoder", "json.encoder"}
WRITE_FLAGS = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
FORMAT_GUARD = "__guard_format__"


class ModuleView(ModuleType):
    def __setattr__(self, name: str, value: object) -> NoReturn:
        raise Refused("module_member", f"the module {self.__name__} is read-only")

    def __delattr__(self, name: str) -> NoReturn:
        raise Refused("module_member", f"the module {self.__name__} is read-only")


def update_wrapper(wrapper: object, wrapped: object) -> object:
    """The real one copies any attributes that its caller names."""
    for name in ("__name__", "__qualname__", "__doc__"):
        if hasattr(wrapped, name):
            setattr(wrapper, name, getattr(wrapped, name))
    return wrapper


def wraps(wrapped: object) -> Callable[[object], object]:
    return lambda wrapper: update_wrapper(wrapper, wrapped)


REPLACED: dict[str, dict[str, object]] = {"functools": {"update_wrapper": update_wrapper, "wraps": wraps}}


class Importer:
    def __init__(self, rules: Rules) -> None:
        self._rules = rules
        self._views: dict[str, ModuleView] = {}

    def __call__(
        self, name: str, _globals: object = None, _locals: object = None, fromlist: object = None, level: int = 0
    ) -> ModuleView | None:
        if isinstance(fromlist, list):
            # C code, such as strptime, importing its helper. It takes the result from sys.modules, not from here.
            importlib.import_module(name)
            return None
        top = name.split(".")[0]
        if level != 0 or top not in self._rules.imports or (name != top and name not in SUBMODULES):
            raise Refused("import", f"importing {name} is not allowed")
        view = self._view(name)
        return view if fromlist else self._view(top)

    def _view(self, name: str) -> ModuleView:
        if name in self._views:
            return self._views[name]
        module = importlib.import_module(name)
        withheld = self._rules.withheld.get(name, [])
        only = self._rules.only.get(name)

        def member(key: str) -> object:
            if f"{name}.{key}" in SUBMODULES:
                return self._view(f"{name}.{key}")
            if key.startswith("__"):
                raise AttributeError(key)
            if key.startswith("_"):
                raise Refused("module_member", f"{name}.{key} is private")
            if not hasattr(module, key):
                raise AttributeError(f"module '{name}' has no attribute '{key}'")
            if isinstance(getattr(module, key), ModuleType):
                raise Refused("module_member", f"{name}.{key} is another module")
            raise Refused("module_member", f"{name}.{key} is withheld")

        # Plain data is harmless, and some of it, such as calendar.mdays, is missing from __all__.
        plain = [key for key, value in vars(module).items() if isinstance(value, (int, float, str, tuple, list))]
        names: Iterable[str] = only or [*getattr(module, "__all__", dir(module)), *plain]
        members = {key: getattr(module, key, module) for key in names if key[0] != "_" and key not in withheld}
        offered = {key: value for key, value in members.items() if not isinstance(value, ModuleType)}
        view = self._views[name] = ModuleView(name)
        vars(view).update(offered, **REPLACED.get(name, {}), __all__=list(offered), __getattr__=member)
        return view


def check_format(template: str, rules: Rules) -> None:
    for _, field, spec, _ in _string.formatter_parser(template):
        for name in re.findall(r"\.([^.\[]+)", field or ""):
            if name.startswith("_") or name in rules.frame_attributes:
                raise Refused("private_attribute", f"a format string fetches the attribute {name}")
        if spec:
            check_format(spec, rules)


def format_guard(rules: Rules) -> Callable[[object, str], object]:
    """Stands in for `.format` and `.format_map`, whose templates can name attributes that the screen never saw."""

    def fetch(owner: object, name: str) -> object:
        method: Callable[..., object] = getattr(owner, name)
        if isinstance(owner, str):
            check_format(owner, rules)
        if not any(method is plain for plain in (str.format, str.format_map)):
            return method

        def unbound(template: str, /, *args: object, **kwargs: object) -> object:
            check_format(template, rules)
            return method(template, *args, **kwargs)

        return unbound

    return fetch


class GuardFormats(ast.NodeTransformer):
    def visit_Attribute(self, node: ast.Attribute) -> ast.AST:
        self.generic_visit(node)
        if node.attr not in ("format", "format_map") or not isinstance(node.ctx, ast.Load):
            return node
        call = ast.Call(ast.Name(FORMAT_GUARD, ast.Load()), [node.value, ast.Constant(node.attr)], [])
        return ast.fix_missing_locations(ast.copy_location(call, node))


def guarded_builtins(rules: Rules) -> dict[str, object]:
    offered = {key: value for key, value in vars(builtins).items() if key[0] != "_" and key not in rules.refused_names}
    return {
        **offered,
        "__import__": Importer(rules),
        "__build_class__": builtins.__build_class__,
        FORMAT_GUARD: format_guard(rules),
    }


def install_audit_hook(rules: Rules, readable: list[str]) -> None:
    folders = tuple(path + os.sep for path in readable)
    refused = rules.audit_refuses

    def hook(event: str, args: tuple[object, ...]) -> None:
        if event.startswith(refused):
            raise Refused("system_call", f"{event} is not allowed")
        if event in ("open", "os.listdir", "os.scandir"):
            path, flags = args[0], args[-1] if event == "open" else 0
            in_library = isinstance(path, str) and (os.path.abspath(path) + os.sep).startswith(folders)
            if not in_library or (isinstance(flags, int) and flags & WRITE_FLAGS):
                raise Refused("system_call", "files are not allowed")

    sys.addaudithook(hook)
