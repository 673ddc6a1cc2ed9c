"""A function's image that needs no compiler, and a stand-in for Docker's program."""

import json
import os
import re
import shutil
import subprocess
import sys
from functools import cache
from pathlib import Path

import pytest

from tests.support.registry import meta

SDK_FUNCTION = (sys.executable, str(Path(__file__).parents[1] / "pipeline" / "sdk_function.py"))
_RELAY = r"""
"@ARGV" eq "--insecure" or die "unknown arguments: @ARGV\n";
$ENV{TARGET} or die "TARGET is not set\n";
sub address { pack "S n C4 x8", 2, @_ }
socket $server, 2, 1, 0; bind $server, address(9443, 0, 0, 0, 0) or die $!; listen $server, 5;
while (accept $client, $server) {
    socket $far, 2, 1, 0; connect $far, address($ENV{TARGET}, 127, 0, 0, 1) or die "no target\n";
    for ([$client, $far], [$far, $client]) {
        next if fork;
        syswrite $_->[1], $data while sysread $_->[0], $data, 65536;
        shutdown $_->[1], 2; exit;
    }
    close $client; close $far;
}
"""
_DOCKER = """#!{python}
import json, os, signal, subprocess, sys
from pathlib import Path

folder, (verb, *arguments) = Path(sys.argv[0]).parent, sys.argv[1:]
with (folder / "calls").open("a") as log:
    print(json.dumps([verb, *arguments]), file=log)
if verb == "create":
    if "missing" in arguments[-2]:
        sys.exit("Error response from daemon: manifest unknown")
    flags = dict(zip(arguments[::2], arguments[1::2]))
    (folder / "env").write_text(Path(flags["--env-file"]).read_text())
    (folder / "address").write_text(flags["--publish"].rpartition(":")[0])
elif verb == "start":
    # Like a real container, the function is in no process group of its caller's.
    argv = [*{function}, "--insecure", "--address", (folder / "address").read_text()]
    nowhere = dict(stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL)
    container = subprocess.Popen(argv, start_new_session=True, **nowhere)
    (folder / "pid").write_text(str(container.pid))
    sys.exit(container.wait())
elif verb == "rm" and (folder / "pid").exists():
    os.kill(int((folder / "pid").read_text()), signal.SIGKILL)
    (folder / "pid").unlink()
"""

RELAY_CONFIG = {"Entrypoint": ["/perl", "/relay.pl"], "Cmd": ["--unused"]}


@cache
def relay_files():
    """This machine's Perl, with a script that passes the function's port on to the port $TARGET of loopback."""
    if sys.platform != "linux" or not (perl := shutil.which("perl")):
        pytest.skip("only Linux runs an image, and this one is made of Perl")
    libraries = re.findall(r"/\S+", subprocess.run(["ldd", perl], capture_output=True, text=True).stdout)
    files = {each.lstrip("/"): Path(each).read_bytes() for each in libraries}
    return files | {"perl": Path(perl).read_bytes(), "relay.pl": _RELAY.encode()}


def push_relay(server, name):
    server.push(name, meta("Function"), files=relay_files(), config=RELAY_CONFIG)
    return f"{server.host}/{name}"


class StandInDocker:
    """It records its calls, and its every container is the SDK's test function."""

    def __init__(self, folder, monkeypatch):
        self.folder = folder
        folder.mkdir()
        (folder / "docker").write_text(_DOCKER.format(python=sys.executable, function=SDK_FUNCTION))
        (folder / "docker").chmod(0o755)
        monkeypatch.setenv("PATH", f"{folder}{os.pathsep}{os.environ['PATH']}")

    @property
    def calls(self):
        file = self.folder / "calls"
        return [json.loads(line) for line in file.read_text().splitlines()] if file.exists() else []

    @property
    def is_running(self):
        return (self.folder / "pid").exists()
