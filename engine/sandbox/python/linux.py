"""Landlock and seccomp, set up by the child itself with no privilege."""

from __future__ import annotations

import ctypes
import errno
import os
import struct
import sys

assert sys.platform == "linux"

libc = ctypes.CDLL(None, use_errno=True)
libc.syscall.restype = ctypes.c_long

PR_SET_PDEATHSIG, PR_SET_SECCOMP, PR_SET_NO_NEW_PRIVS = 1, 22, 38
SIGKILL, SECCOMP_MODE_FILTER = 9, 2

# The same numbers on every architecture.
LANDLOCK_CREATE_RULESET, LANDLOCK_ADD_RULE, LANDLOCK_RESTRICT_SELF = 444, 445, 446
READ_FILE, READ_DIR = 1 << 2, 1 << 3
# How many file rights each Landlock ABI knows; later ones know at least 16.
FILE_RIGHTS = {1: 13, 2: 14, 3: 15, 4: 15}

# AUDIT_ARCH values, and each machine's column in the tables below.
MACHINES = {"x86_64": (0xC000003E, 0), "aarch64": (0xC00000B7, 1)}
ALLOWED: dict[str, tuple[int | None, int | None]] = {
    "read": (0, 63),
    "write": (1, 64),
    "close": (3, 57),
    "stat": (4, None),
    "fstat": (5, 80),
    "lstat": (6, None),
    "lseek": (8, 62),
    "mmap": (9, 222),
    "mprotect": (10, 226),
    "munmap": (11, 215),
    "brk": (12, 214),
    "rt_sigaction": (13, 134),
    "rt_sigprocmask": (14, 135),
    "rt_sigreturn": (15, 139),
    "pread64": (17, 67),
    "readv": (19, 65),
    "writev": (20, 66),
    "select": (23, None),
    "sched_yield": (24, 124),
    "mremap": (25, 216),
    "madvise": (28, 233),
    "nanosleep": (35, 101),
    "getpid": (39, 172),
    "exit": (60, 93),
    "uname": (63, 160),
    "getcwd": (79, 17),
    "readlink": (89, None),
    "gettimeofday": (96, 169),
    "getrusage": (98, 165),
    "sigaltstack": (131, 132),
    "gettid": (186, 178),
    "time": (201, None),
    "futex": (202, 98),
    "getdents64": (217, 61),
    "restart_syscall": (219, 128),
    "clock_gettime": (228, 113),
    "clock_getres": (229, 114),
    "clock_nanosleep": (230, 115),
    "exit_group": (231, 94),
    "newfstatat": (262, 79),
    "readlinkat": (267, 78),
    "pselect6": (270, 72),
    "getrandom": (318, 278),
    "statx": (332, 291),
}
# Allowed only while one argument has none of these bits: (numbers, argument, bits).
# Landlock before ABI 3 lets a read-only open truncate, and fcntl's later commands can signal other processes.
WRITING = os.O_WRONLY | os.O_RDWR | os.O_CREAT | os.O_TRUNC
RESTRICTED: dict[str, tuple[tuple[int | None, int | None], int, int]] = {
    "open": ((2, None), 1, WRITING),
    "openat": ((257, 56), 2, WRITING),
    "fcntl": ((72, 25), 1, 0xFFFFFFFC),
}

LOAD, JUMP_IF_EQUAL, JUMP_IF_ANY_BIT, RETURN = 0x20, 0x15, 0x45, 0x06
ALLOW, DENY, KILL = 0x7FFF0000, 0x00050000 | errno.EACCES, 0x80000000
NUMBER_OFFSET, ARCH_OFFSET, ARGUMENTS_OFFSET = 0, 4, 16


def call(function: str, *arguments: int | bytes) -> int:
    result: int = libc[function](*(ctypes.c_long(each) if isinstance(each, int) else each for each in arguments))
    if result < 0:
        raise OSError(ctypes.get_errno(), os.strerror(ctypes.get_errno()))
    return result


def die_with_host(host_pid: int) -> None:
    call("prctl", PR_SET_PDEATHSIG, SIGKILL, 0, 0, 0)
    if os.getppid() != host_pid:
        os._exit(1)


def apply_landlock(readable: list[str]) -> None:
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    abi = call("syscall", LANDLOCK_CREATE_RULESET, 0, 0, 1)
    handled = struct.pack("=Q", (1 << FILE_RIGHTS.get(abi, 16)) - 1)
    ruleset = call("syscall", LANDLOCK_CREATE_RULESET, handled, len(handled), 0)
    for path in filter(os.path.exists, readable):
        descriptor = os.open(path, os.O_PATH)
        rights = READ_FILE | READ_DIR if os.path.isdir(path) else READ_FILE
        call("syscall", LANDLOCK_ADD_RULE, ruleset, 1, struct.pack("=Qi", rights, descriptor), 0)
        os.close(descriptor)
    call("syscall", LANDLOCK_RESTRICT_SELF, ruleset, 0)
    os.close(ruleset)


def seccomp_program(arch: int, column: int) -> list[tuple[int, int, int, int]]:
    """Instructions as (code, skip if true, skip if false, operand)."""
    program = [(LOAD, 0, 0, ARCH_OFFSET), (JUMP_IF_EQUAL, 1, 0, arch), (RETURN, 0, 0, KILL)]
    program.append((LOAD, 0, 0, NUMBER_OFFSET))
    for numbers in ALLOWED.values():
        if (number := numbers[column]) is not None:
            program += [(JUMP_IF_EQUAL, 0, 1, number), (RETURN, 0, 0, ALLOW)]
    for numbers, argument, bits in RESTRICTED.values():
        if (number := numbers[column]) is not None:
            program += [(JUMP_IF_EQUAL, 0, 4, number), (LOAD, 0, 0, ARGUMENTS_OFFSET + 8 * argument)]
            program += [(JUMP_IF_ANY_BIT, 0, 1, bits), (RETURN, 0, 0, DENY), (RETURN, 0, 0, ALLOW)]
    return [*program, (RETURN, 0, 0, DENY)]


def apply_seccomp() -> None:
    machine = os.uname().machine
    if machine not in MACHINES or sys.maxsize < 2**32:
        raise OSError(f"there is no filter for {machine} with this Python")
    program = seccomp_program(*MACHINES[machine])
    code = ctypes.create_string_buffer(b"".join(struct.pack("=HBBI", *instruction) for instruction in program))
    call("prctl", PR_SET_NO_NEW_PRIVS, 1, 0, 0, 0)
    call("prctl", PR_SET_SECCOMP, SECCOMP_MODE_FILTER, struct.pack("HP", len(program), ctypes.addressof(code)), 0, 0)
