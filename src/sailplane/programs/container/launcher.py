"""The process that starts an image's program for the controller. It reads the job as JSON from standard input.

The program gets its own user, mount and PID namespaces, and the image as a read-only root, so it sees none of the
user's files. It shares the host's network, where `sockets` intercepts its calls.
"""

import ctypes
import json
import os
import select
import signal
import socket
import sys
from typing import Any, NoReturn

from sailplane.programs.container import sockets
from sailplane.programs.container.system import call

_NEW_MOUNTS, _NEW_USERS, _NEW_PROCESSES = 0x20000, 0x10000000, 0x20000000
_READ_ONLY, _REMOUNT, _BIND, _RECURSIVE, _PRIVATE = 0x1, 0x20, 0x1000, 0x4000, 0x40000
_NOSUID_NODEV_NOEXEC = 0x2 | 0x4 | 0x8
_DIE_WITH_PARENT = 1
_USER = 2000
CANNOT_START = 125


def main(job: dict[str, Any]) -> NoReturn:
    if job.get("is_probe"):
        _probe()
    try:
        _enter_namespaces()
    except OSError as error:
        _fail(
            f"this system allows no user namespaces ({error.strerror}). Allow them (on Ubuntu, set "
            "kernel.apparmor_restrict_unprivileged_userns to 0), or use a cluster with nodes"
        )
    ours, theirs = socket.socketpair()
    # SIGTERM goes to the whole process group. The launcher ignores it, to pass on the program's exit status.
    signal.signal(signal.SIGTERM, lambda *_: None)
    if (pid := os.fork()) == 0:
        _exec_in_container(job, theirs)
    theirs.close()
    ended = os.pidfd_open(pid)
    for listener in socket.recv_fds(ours, 1, 1)[1]:
        while ended not in select.select([ended, listener], [], [])[0]:
            sockets.answer(listener, {int(port): ours for port, ours in job["ports"].items()})
    code = os.waitstatus_to_exitcode(os.waitpid(pid, 0)[1])
    sys.exit(code if code >= 0 else 128 - code)


def _probe() -> NoReturn:
    """Try what every start needs of the system, and run nothing."""
    try:
        _enter_namespaces()
    except OSError as error:
        _fail(f"this system allows no user namespaces ({error.strerror})")
    try:
        os.pidfd_open(os.getpid())
        sockets.intercept(connections_too=False)
    except OSError as error:
        _fail(f"this system cannot move a program's ports ({error.strerror})")
    sys.exit(0)


def _enter_namespaces() -> None:
    uid, gid = os.geteuid(), os.getegid()
    call("unshare", _NEW_USERS | _NEW_MOUNTS | _NEW_PROCESSES)
    # The user inside the namespace is not root, so the program starts without any capability.
    settings = {"setgroups": "deny", "uid_map": f"{_USER} {uid} 1", "gid_map": f"{_USER} {gid} 1"}
    for name, text in settings.items():
        with open(f"/proc/self/{name}", "w") as file:  # noqa: PTH123
            file.write(text)
    _mount("none", "/", _RECURSIVE | _PRIVATE)


def _exec_in_container(job: dict[str, Any], parent: socket.socket) -> NoReturn:
    root, argv = job["root"], job["argv"]
    try:
        call("prctl", _DIE_WITH_PARENT, signal.SIGKILL, 0, 0, 0)
        _mount(root, root, _BIND)
        for source, target in job["mounts"]:
            _mount(source, target, _BIND | _RECURSIVE)
        try:
            _mount("proc", job["proc"], _NOSUID_NODEV_NOEXEC, b"proc")
        except PermissionError:  # A container that masks parts of /proc forbids mounting a new one.
            _mount("/proc", job["proc"], _BIND | _RECURSIVE)
        _mount(root, root, _REMOUNT | _BIND | _READ_ONLY | (os.statvfs(root).f_flag & _NOSUID_NODEV_NOEXEC))
        listener = sockets.intercept(connections_too=job["offline"])
        socket.send_fds(parent, [b"!"], [listener])
        os.get_exec_path()  # This call imports a module, which is impossible after the chroot.
        os.chroot(root)
        os.chdir(job["folder"])
        os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
        signal.signal(signal.SIGPIPE, signal.SIG_DFL)
        os.execvpe(argv[0], argv, job["env"])
    except (OSError, ValueError) as error:
        _fail(f"cannot run {argv[0]}: {getattr(error, 'strerror', None) or error}")


def _mount(source: str, target: str, flags: int, kind: bytes | None = None) -> None:
    call("mount", os.fsencode(source), os.fsencode(target), kind, ctypes.c_ulong(flags), None)


def _fail(reason: str) -> NoReturn:
    os.write(2, f"{reason}\n".encode())
    os._exit(CANNOT_START)


if __name__ == "__main__":
    main(json.load(sys.stdin))
