"""`xpkg init`: a new package from a template."""

import os
import shutil
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

from sailplane.errors import SailplaneError
from sailplane.formats.decoding import decode_text
from sailplane.programs import children, git

TEMPLATES = {
    "provider-template": "provider-template",
    "provider-template-upjet": "upjet-provider-template",
    "function-template-go": "function-template-go",
    "function-template-python": "function-template-python",
    "configuration-template": "configuration-template",
}
_SCRIPT, _NOTES = "init.sh", "NOTES.txt"


async def init(
    name: str, template: str, folder: Path, ref: str, runs_script: bool, say: Callable[[str], None]
) -> None:
    try:
        if folder.exists() and any(each.name != ".git" for each in folder.iterdir()):
            raise SailplaneError(f"{folder} is not empty. Name another folder with --directory")
        with tempfile.TemporaryDirectory() as scratch:
            await git.export(_url_of(template), ref, Path(scratch, "copy"), is_trusted=True)
            shutil.copytree(Path(scratch, "copy"), folder, symlinks=True, dirs_exist_ok=True)
    except OSError as error:
        raise SailplaneError(f"cannot use {folder}: {error.strerror or error}") from None
    say(f"Made {name} in {folder}.")
    if (folder / _NOTES).is_file():
        say(decode_text((folder / _NOTES).read_bytes(), str(folder / _NOTES)))
    if (folder / _SCRIPT).is_file() and not runs_script:
        say(f"The template has a script. Read it, then run it there: ./{_SCRIPT} {name} .")
    elif (folder / _SCRIPT).is_file():
        argv = [str((folder / _SCRIPT).absolute()), name, str(folder.absolute())]
        child = await children.spawn(argv, env=os.environ, stdout=sys.stderr, stderr=sys.stderr, cwd=folder)
        if code := await child.wait():
            raise SailplaneError(f"{_SCRIPT} {children.describe_exit(code)}")


def _url_of(template: str) -> str:
    if template in TEMPLATES:
        return f"https://github.com/crossplane/{TEMPLATES[template]}"
    if Path(template).is_dir():
        return str(Path(template).absolute())
    if ":" not in template:
        raise SailplaneError(
            f"there is no template {template}. Give a git URL, or one of: {', '.join(TEMPLATES)}"
        )
    return template
