"""Runs a command on a machine that misbehaves: ptrace, seccomp, rlimits and private mounts."""

import contextlib
import ctypes
import errno
import functools
import os
import re
import shutil
import signal
import struct
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import pytest
from namespaces import unshare

LIBC = ctypes.CDLL(None, use_errno=True)
LIBC.ptrace.argtypes = [ctypes.c_long] * 2 + [ctypes.c_void_p] * 2
TRACE_ME, DETACH, TO_SYSCALL, SET_OPTIONS, GET_SYSCALL = 0, 17, 24, 0x4200, 0x420E
MARK_SYSCALLS, SYSCALL_STOP, SYSCALL_ENTRY = 1, signal.SIGTRAP | 0x80, 1
SET_SECCOMP, NO_NEW_PRIVILEGES, FILTER_MODE = 22, 38, 2
PAGE = os.sysconf("SC_PAGE_SIZE")
DEADLINE = 120


@functools.cache
def syscall_numbers():
    command = ["cc", "-E", "-dM", "-include", "sys/syscall.h", "-"]
    macros = subprocess.check_output(command, input="", text=True)
    numbers = {name: int(n) for name, n in re.findall(r"#define __NR_(\w+) (\d+)\n", macros)}
    return {"landlock_create_ruleset": 444} | numbers


def without(name):
    """For `prepare`: the system call is missing, as on an old kernel."""
    load, equals, give, fail_with, allow = 0x20, 0x15, 0x06, 0x50000, 0x7FFF0000
    rows = [(load, 0, 0, 0), (equals, 0, 1, syscall_numbers()[name])]
    rows += [(give, 0, 0, fail_with | errno.ENOSYS), (give, 0, 0, allow)]
    code = ctypes.create_string_buffer(b"".join(struct.pack("HBBI", *row) for row in rows))

    def install():
        program = struct.pack("HP", len(rows), ctypes.addressof(code))
        if LIBC.prctl(NO_NEW_PRIVILEGES, 1, 0, 0, 0) or LIBC.prctl(
            SET_SECCOMP, FILTER_MODE, program, 0, 0
        ):
            raise OSError

    skip_unless_possible(install, "seccomp filters")
    return install


def skip_unless_possible(prepare, what):
    try:
        subprocess.run(["true"], preexec_fn=prepare, check=True)
    except subprocess.SubprocessError:
        pytest.skip(f"this machine does not allow {what}")


def processes(session):
    """The living ones. Workers lead groups of their own, but stay in kreplay's session."""
    found = []
    for name in filter(str.isdigit, os.listdir("/proc")):
        with contextlib.suppress(OSError):
            if os.getsid(int(name)) == session:
                state = Path(f"/proc/{name}/stat").read_text().rsplit(")", 1)[1].split()[0]
                found += [int(name)] * (state not in "ZX")
    return found


def wait_until(condition):
    deadline = time.monotonic() + DEADLINE
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.002)
    return condition()


def trace_me():
    if LIBC.ptrace(TRACE_ME, 0, None, None):
        raise OSError


def calls_of(process):
    """Yields each system call's name while the process stands just before it."""
    names = {number: name for name, number in syscall_numbers().items()}
    info, pending = ctypes.create_string_buffer(88), 0
    os.waitpid(process.pid, 0)
    LIBC.ptrace(SET_OPTIONS, process.pid, None, MARK_SYSCALLS)
    try:
        while True:
            LIBC.ptrace(TO_SYSCALL, process.pid, None, pending)
            status = os.waitpid(process.pid, 0)[1]
            if not os.WIFSTOPPED(status):
                process.returncode = os.waitstatus_to_exitcode(status)
                return
            pending = 0 if os.WSTOPSIG(status) == SYSCALL_STOP else os.WSTOPSIG(status)
            if not pending and LIBC.ptrace(GET_SYSCALL, process.pid, len(info), info) < 0:
                pytest.skip("this kernel's ptrace does not describe system calls")
            if not pending and info.raw[0] == SYSCALL_ENTRY:
                number, *arguments = struct.unpack_from("4Q", info, 24)
                creates = names.get(number) == "openat" and arguments[2] & os.O_CREAT
                yield "creat" if creates else names.get(number, "unknown")
    finally:
        LIBC.ptrace(DETACH, process.pid, None, None)


@dataclass
class Ending:
    status: int  # negative for a signal
    stdout: str
    stderr: str

    def __repr__(self):
        return f"exit {self.status}\n{self.stdout}{self.stderr}"


def run(command, env, cwd, prepare=None, watch=None, **streams):
    """Fails if any process is left. `prepare` runs in the child. `watch(pid, system call)` runs
    before each call that the command itself makes, until it returns something."""
    # LeakSanitizer needs ptrace and descriptors for itself.
    env = env | {"ASAN_OPTIONS": os.environ.get("ASAN_OPTIONS", "") + ":detect_leaks=0"}
    with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
        streams = {"stdin": subprocess.DEVNULL, "stdout": stdout, "stderr": stderr} | streams
        settings = {"env": env, "cwd": cwd, "preexec_fn": trace_me if watch else prepare}
        try:
            process = subprocess.Popen(command, start_new_session=True, **settings, **streams)
        except subprocess.SubprocessError:
            if watch:
                pytest.skip("this machine does not allow ptrace")
            raise
        try:
            if watch:
                with contextlib.closing(calls_of(process)) as calls:
                    any(watch(process.pid, call) for call in calls)
            process.wait(DEADLINE)
            if process.returncode == -signal.SIGKILL:
                wait_until(lambda: not processes(process.pid))
            assert not processes(process.pid), "processes were left"
        finally:
            for left in processes(process.pid):
                os.kill(left, signal.SIGKILL)
        stdout.seek(0)
        stderr.seek(0)
        return Ending(process.returncode, stdout.read().decode(), stderr.read().decode())


class Disk:
    """A small tmpfs over a folder. Only commands behind `prefix` see it; tests look at `view`."""

    def __init__(self, folder):
        self.folder = folder
        script = ["sh", "-c", 'mount -t tmpfs tmpfs "$0" && echo mounted && exec cat', folder]
        pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE}
        self.holder = subprocess.Popen([*unshare("--mount"), *script], **pipes)
        if not self.holder.stdout.readline():
            pytest.skip("this machine does not allow mounting a tmpfs")
        self.prefix = [shutil.which("nsenter"), f"--target={self.holder.pid}", "--mount"]
        self.prefix += ["--user", "--preserve-credentials"] if os.geteuid() else []
        self.view = Path(f"/proc/{self.holder.pid}/root{folder}")
        (self.view / ".ballast").write_text("a size of 0 would mean no limit")

    def remount(self, options="rw,exec,size=1g,nr_inodes=100k"):
        command = ["mount", "--options-mode=ignore", "-o", f"remount,{options}", self.folder]
        subprocess.run([*self.prefix, *command], check=True)

    def leave(self, count, what):
        """Room for only so many more "pages" or "files"."""
        self.remount()
        use = os.statvfs(self.view)
        pages, files = use.f_blocks - use.f_bfree + count, use.f_files - use.f_ffree + count
        self.remount(f"size={pages * PAGE}" if what == "pages" else f"nr_inodes={files}")

    def close(self):
        self.holder.communicate()
