"""The process that forks the workers. Its standard input is a socket on which each job's own socket arrives.

This process never reads a job, so a worker cannot inherit data from an earlier one.
"""

import gc
import importlib
import os
import select
import signal
import socket
import sys
from collections.abc import Callable
from typing import Any, NoReturn

import msgspec

from sailplane.errors import SailplaneError
from sailplane.sandbox.confinement import Confinement

_REAP_EVERY_MS = 200


def serve(module: str, memory: int, readable: list[str]) -> None:
    jobs = importlib.import_module(module)
    work = jobs.work
    if hasattr(jobs, "prepare"):
        jobs.prepare()
    confinement = Confinement(memory, readable)
    os.environ.clear()
    gc.freeze()
    control, poller = socket.socket(fileno=0), select.poll()
    poller.register(control, select.POLLIN)
    control.sendall(b"!")
    workers: dict[int, int] = {}  # Each worker's socket, by its pid, until the worker is reaped.
    while True:
        for descriptor, _ in poller.poll(_REAP_EVERY_MS if workers else None):
            if descriptor != control.fileno():  # A worker's caller has hung up, so the worker is killed.
                pid = next(pid for pid, each in workers.items() if each == descriptor)
                os.kill(pid, signal.SIGKILL)
                poller.unregister(descriptor)
                continue
            _, received, _, _ = socket.recv_fds(control, 1, 1)
            if not received:
                return
            if (pid := os.fork()) == 0:
                _do(work, received[0], [control.fileno(), *workers.values()], confinement)
            workers[pid] = received[0]
            poller.register(received[0], select.POLLHUP)
        while workers and (pid := os.waitpid(-1, os.WNOHANG)[0]):
            _forget(poller, workers.pop(pid))


def _forget(poller: Any, descriptor: int) -> None:
    poller.register(descriptor)
    poller.unregister(descriptor)
    os.close(descriptor)


def _do(work: Callable[[Any], Any], own: int, others: list[int], confinement: Confinement) -> NoReturn:
    try:
        for descriptor in others:
            os.close(descriptor)
        channel = socket.socket(fileno=own)
        confinement.enter()
        try:
            answer = {"result": work(msgspec.json.decode(channel.makefile("rb").readline()))}
        except SailplaneError as error:
            answer = {"error": str(error)}
        except (MemoryError, RecursionError):
            raise
        except Exception as error:  # The exception's text may quote a secret, so only its type is reported.
            answer = {"error": f"its worker failed with {type(error).__name__}"}
        channel.sendall(msgspec.json.encode(answer))
        channel.shutdown(socket.SHUT_WR)
    finally:
        os._exit(0)


if __name__ == "__main__":
    serve(sys.argv[1], int(sys.argv[2]), sys.argv[3:])
