"""Runs a test's body in a network namespace that has only a loopback interface."""

import fcntl
import importlib
import os
import shutil
import socket
import struct
import subprocess
import sys
from pathlib import Path

import pytest

SIOCSIFFLAGS = 0x8914
IFF_UP = 1


def unshare(*options):
    command = [shutil.which("unshare"), *options] + (["--map-root-user"] if os.geteuid() else [])
    if subprocess.run([*command, "true"], capture_output=True).returncode != 0:
        pytest.skip("needs root or unprivileged user namespaces")
    return command


def run_without_network(function, folder):
    arguments = [sys.executable, __file__, function.__module__, function.__name__, folder]
    process = subprocess.run([*unshare("--net"), *arguments], capture_output=True, text=True)
    assert process.returncode == 0, process.stdout + process.stderr


def main(module, function, folder):
    assert [name for _, name in socket.if_nameindex()] == ["lo"]
    with socket.socket() as handle:
        fcntl.ioctl(handle, SIOCSIFFLAGS, struct.pack("16sH22x", b"lo", IFF_UP))
    sys.path.append(str(Path(__file__).parents[1]))  # for support/
    getattr(importlib.import_module(module), function)(Path(folder))


if __name__ == "__main__":
    main(*sys.argv[1:])
