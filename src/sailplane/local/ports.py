"""Loopback ports. They stay the same from run to run, so that the exports of `sailplane env` stay valid."""

import random
import socket
from collections.abc import Iterable, Mapping

from sailplane.errors import SailplaneError

HOST = "127.0.0.1"
# The range lies below the ephemeral ports, so that no outgoing connection takes one of ours.
_RANGE = range(15000, 32000)
_TRIES = 500


def choose_ports(names: Iterable[str], before: Mapping[str, int], asked: Mapping[str, int]) -> dict[str, int]:
    """A port for each name: the one `asked` for with `--NAME-port`, else the one from `before`, else any free port."""
    chosen: dict[str, int] = {}
    for name, port in asked.items():
        if port in chosen.values() or not is_free(port):
            raise SailplaneError(
                f"--{name}-port: port {port} is in use or not allowed; name another, or omit the flag"
            )
        chosen[name] = port
    for name in names:
        if name not in chosen:
            old = [before[name]] if name in before else []
            new = [port for port in random.sample(_RANGE, _TRIES) if port not in before.values()]
            chosen[name] = _first_free(port for port in old + new if port not in chosen.values())
    return chosen


def is_free(port: int) -> bool:
    with socket.socket() as probe:
        # The servers set SO_REUSEADDR too, so connections in TIME_WAIT from the last run do not block the port.
        probe.setsockopt(socket.SOL_SOCKET, socket.SO_REUSEADDR, 1)
        try:
            probe.bind((HOST, port))
        except (OSError, OverflowError):
            return False
    return port != 0


def _first_free(candidates: Iterable[int]) -> int:
    for port in filter(is_free, candidates):
        return port
    raise SailplaneError(f"cannot listen on any port of {HOST}; check that the loopback interface is up")
