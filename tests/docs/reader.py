"""Follows a page as its reader does: in one shell, in a folder with the checkout's examples, with no cloud login.

`python -m tests.docs.reader PAGE...` follows pages, and writes the real output into each step that differs.
"""

import os
import re
import shutil
import subprocess
import sys
import tempfile
import textwrap
import time
import uuid
from contextlib import contextmanager
from pathlib import Path

from sailplane.local.state import Folder
from sailplane.programs.folders import cache_folder
from tests.docs.pages import ROOT, blocks_of
from tests.docs.transcripts import matches, steps_of, with_last_approval
from tests.support.plane import Plane, stop
from tests.support.waiting import pause

# A reader is slower than the controllers and a test is not, so commands that only look are repeated until they agree.
_ONLY_LOOKS = re.compile(
    r"(sailplane (why|trace|status|plan|drift|logs|rollout status)|kubectl( -n \S+)? (get|describe|events)) ?"
)
_PATIENCE = float(os.environ.get("SAILPLANE_PATIENCE", "90"))
_AUTHOR = {"NAME": "Reader", "EMAIL": "reader@example.org"}


class Shell:
    def __init__(self, process, home):
        self._process, self._home, self._status = process, home, 0
        self._printed = []

    def run(self, command):
        """Returns the exit status, and the lines of both outputs with the home folder as `~`."""
        end, command = uuid.uuid4().hex, with_last_approval(command, self._printed)
        script = f'{{ {command}\n}} </dev/null 2>&1\nprintf "\\n{end} %d\\n" $?\n'
        self._process.stdin.write(f"(exit {self._status})\n{script}")  # `$?` is the previous command's.
        self._process.stdin.flush()
        lines = []
        for line in self._process.stdout:
            if line.startswith(end):
                self._status = int(line.split()[1])
                self._printed += lines
                return self._status, "".join(lines).replace(str(self._home), "~").rstrip().splitlines()
            lines.append(line)
        raise AssertionError(f"the shell ended at `{command}`:\n{''.join(lines)}")

    def save(self, name, text):
        path = Path(self.run("pwd")[1][0].replace("~", str(self._home), 1)) / name
        path.parent.mkdir(parents=True, exist_ok=True)
        path.write_text(text)


@contextmanager
def shell_in(home):
    work, plane = home / "sailplane", Plane(home / ".local/share/sailplane")
    for name in ("examples", "charts"):
        shutil.copytree(ROOT / name, work / name)
    unset = ("KUBECONFIG", "SAILPLANE_DIR", "PYTHONPATH", "XDG_DATA_HOME", "XDG_CONFIG_HOME")
    environment = {name: value for name, value in plane.environment.items() if name not in unset} | {
        "HOME": str(home),
        "SAILPLANE_CACHE_DIR": str(cache_folder()),
        "PATH": os.pathsep.join(
            [str(Path(sys.executable).parent), str(ROOT / ".venv/aws/bin"), os.environ["PATH"]]
        ),
        "COLUMNS": "120",
        "PYTHONUNBUFFERED": "1",  # Both outputs then come in the order that a terminal shows.
        **{f"GIT_{role}_{key}": value for role in ("AUTHOR", "COMMITTER") for key, value in _AUTHOR.items()},
    }
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "stderr": subprocess.STDOUT}
    with subprocess.Popen(["bash", "--noprofile"], cwd=work, env=environment, text=True, **pipes) as process:
        try:
            yield Shell(process, home)
        finally:
            process.kill()
            for state in home.rglob("state.json"):
                stop(Folder(state.parent))


def follow(page, home):
    """Yields each step with its block, and what it really gave if the page shows something else."""
    with shell_in(home) as shell:
        for block in blocks_of(page):
            if block.file_name:
                shell.save(block.file_name, block.text)
            elif block.language == "setup":
                for step in steps_of(block.text):
                    status, printed = shell.run(step.command)
                    assert status == step.status, f"{block.where}: {step.command}\n" + "\n".join(printed)
            elif block.language == "console":
                for step in steps_of(block.text):
                    yield block, step, _difference(shell, step)


def _difference(shell, step):
    is_blank = not step.output and _ONLY_LOOKS.match(step.command)
    deadline = time.monotonic() + (_PATIENCE if _ONLY_LOOKS.match(step.command) else 0)
    if is_blank:  # Its output is about to be recorded, so there is nothing to wait for but time.
        pause(3)
    while True:
        status, printed = shell.run(step.command)
        if status == step.status and matches(step.output, printed):
            return None
        if is_blank or time.monotonic() >= deadline:
            return status, printed
        pause(0.5)


def record(page):
    """Write the real output into the page. Returns whether each exit status is the one that the page states."""
    text, blocks, is_right = page.read_text(), {}, True
    shown = []
    with tempfile.TemporaryDirectory(prefix="sailplane-") as home:
        for block, step, difference in follow(page, Path(home)):
            status, printed = difference or (step.status, step.output)
            command = with_last_approval(step.command, shown)
            blocks.setdefault(block, []).append(step._replace(command=command, output=printed))
            shown += printed
            if difference:
                print(f"{block.where}: {blocks[block][-1].text}", flush=True)
            if status != step.status:
                is_right = False
                print(f"It exits with {status}. If it should, end it with `# exits with {status}`.\n")
    assert page.read_text() == text, f"{page} was edited meanwhile"
    for block, steps in reversed(blocks.items()):
        recorded = textwrap.indent("".join(step.text for step in steps), block.indent)
        text = text[: block.span[0]] + recorded + text[block.span[1] :]
    page.write_text(text)
    return is_right


if __name__ == "__main__":
    results = [record(Path(name).absolute()) for name in sys.argv[1:]]
    sys.exit(not all(results))
