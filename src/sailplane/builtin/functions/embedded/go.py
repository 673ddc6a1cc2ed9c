"""Calls a Go function's binary, which runs as a child process and is not confined."""

import re
from dataclasses import replace

from sailplane.builtin.functions.embedded.bundles import Bundle
from sailplane.builtin.functions.embedded.servers import Ended
from sailplane.builtin.functions.host import Host
from sailplane.formats.excerpts import last_lines
from sailplane.pipeline.contract import Request, Response, fatal

BINARY = "function"
MODULE_NAME = "module"
"""The file of a bundle that holds the name of the Go module, with which the paths in a panic's stack start."""
_PANIC = re.compile(r"^(?:panic|fatal error): .*", re.MULTILINE)


async def run(request: Request, host: Host, bundle: Bundle) -> Response:
    try:
        response, printed = await host.servers.call(bundle.folder / BINARY, request)
    except Ended as ended:
        return fatal(explained(str(ended), ended.printed, bundle), ended.printed)
    return replace(response, printed=printed)


def explained(problem: str, printed: str, bundle: Bundle) -> str:
    """Say why the program has ended: its panic, at the innermost line of its own source, or else its last words."""
    module = re.escape((bundle.folder / MODULE_NAME).read_text())
    if panic := _PANIC.search(printed):
        frame = re.search(rf"^\t{module}/(\S.*\.go:\d+)", printed[panic.end() :], re.MULTILINE)
        return f"{bundle.origin}{'/' + frame[1] if frame else ''}: {panic[0][:500]}"
    return f"{bundle.origin}: {problem}.{last_lines(printed)}"
