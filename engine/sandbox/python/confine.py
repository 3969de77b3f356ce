"""Limits the child, has the operating system confine it, and probes whether that took hold."""

from __future__ import annotations

import _socket
import contextlib
import importlib
import json
import os
import sys
from collections.abc import Callable

ZONE_DATA = ["/usr/share/zoneinfo", "/usr/lib/zoneinfo", "/usr/share/lib/zoneinfo", "/etc/zoneinfo", "/etc/localtime"]
# These may link to libraries outside Python's own folder, which cannot be read once confined.
LINKED_MODULES = ["_hashlib", "_blake2", "_decimal", "binascii"]
NICENESS = 10


def readable_paths() -> list[str]:
    bundled_zones = os.path.join(sys.base_prefix, "share", "zoneinfo")
    paths = [*sys.path, *ZONE_DATA, bundled_zones]
    return sorted({form(path) for path in paths for form in (os.path.abspath, os.path.realpath)})


def limit_resources(memory_mb: int) -> bool:
    """Returns whether memory is capped. macOS and Windows have no such limit on the address space."""
    if sys.platform == "win32":
        return False
    import resource

    os.nice(NICENESS)
    resource.setrlimit(resource.RLIMIT_CORE, (0, 0))
    if sys.platform != "linux":
        return False
    resource.setrlimit(resource.RLIMIT_AS, (memory_mb << 20, memory_mb << 20))
    return True


def apply_seatbelt(readable: list[str]) -> None:
    import ctypes

    paths = " ".join(f"(subpath {json.dumps(path, ensure_ascii=False)})" for path in readable)
    profile = f"(version 1) (deny default) (allow file-read-metadata) (allow sysctl-read) (allow file-read* {paths})"
    error = ctypes.c_char_p()
    if ctypes.CDLL(None).sandbox_init(profile.encode(), ctypes.c_uint64(0), ctypes.byref(error)) != 0:
        raise OSError(repr(error.value))


def backends(readable: list[str], host_pid: int) -> dict[str, Callable[[], None]]:
    if sys.platform == "darwin":
        return {"seatbelt": lambda: apply_seatbelt(readable)}
    if sys.platform != "linux":
        raise OSError(f"Holdpoint cannot confine code on {sys.platform}")
    import linux

    linux.die_with_host(host_pid)
    return {"landlock": lambda: linux.apply_landlock(readable), "seccomp": linux.apply_seccomp}


def is_refused(attempt: Callable[[], object]) -> bool:
    try:
        attempt()
    except OSError as error:
        return isinstance(error, PermissionError)
    return False


def confine(readable: list[str], canary: str, host_pid: int, without: list[str]) -> dict[str, str | None]:
    """Names a backend only when the probe has seen both a read and a socket refused."""
    for name in LINKED_MODULES:
        with contextlib.suppress(ImportError):
            importlib.import_module(name)
    applied: list[str] = []
    faults: list[str] = []
    try:
        layers = backends(readable, host_pid)
    except (OSError, ImportError) as error:
        return {"backend": None, "why": str(error)}
    if is_refused(lambda: os.close(os.open(canary, os.O_RDONLY))):
        faults.append("the canary file could not be read even before confinement")
    for name, apply in layers.items():
        try:
            if name not in without:
                apply()
                applied.append(name)
        except (OSError, ImportError) as error:
            faults.append(f"{name} is not available ({error})")
    if not is_refused(lambda: os.close(os.open(canary, os.O_RDONLY))):
        faults.append("a canary file could still be read")
    # Seatbelt refuses the use of a socket, not its creation.
    if not is_refused(lambda: _socket.socket().bind(("127.0.0.1", 0))):
        faults.append("a socket could still be opened")
    if faults:
        return {"backend": None, "why": "; ".join(faults)}
    return {"backend": "+".join(applied), "why": "a probe in this child saw a file read and a socket refused"}
