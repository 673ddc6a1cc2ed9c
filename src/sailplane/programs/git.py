"""Copies of git repositories, through the user's own git."""

import base64
import os
import shutil
from pathlib import Path
from urllib.parse import urlsplit

from sailplane.errors import SailplaneError
from sailplane.programs import children

_TIMEOUT = 300.0
_REPOSITORY_VARIABLES = ("GIT_DIR", "GIT_WORK_TREE", "GIT_INDEX_FILE")
# Git finds logins through its configuration, an askpass program, ~/.netrc and SSH.
_WITHOUT_LOGINS = {
    **dict.fromkeys(("GIT_CONFIG_GLOBAL", "GIT_CONFIG_SYSTEM", "HOME", "NETRC"), os.devnull),
    **dict.fromkeys(("GIT_CONFIG_PARAMETERS", "GIT_ASKPASS", "SSH_ASKPASS"), ""),
    "GIT_CONFIG_NOSYSTEM": "1",
    "GIT_ALLOW_PROTOCOL": "https:http:git",
}


def without_login(url: str) -> str:
    parts = urlsplit(url)
    return parts._replace(netloc=parts.netloc.rpartition("@")[2]).geturl()


async def export(
    url: str, ref: str, folder: Path, login: str = "", *, is_trusted: bool = False, is_anonymous: bool = False
) -> None:
    """Writes the files of a branch, tag or commit to `folder`.

    `is_trusted` is for a URL that the user typed. Without it, file:// URLs are refused and no symlink is created.
    `is_anonymous` keeps the user's own logins from the host.
    """
    settings = {"core.hooksPath": os.devnull, "http.followRedirects": "false" if login else "initial"}
    if not is_trusted:
        settings["core.symlinks"] = "false"
    if login:
        settings["http.extraHeader"] = f"Authorization: Basic {base64.b64encode(login.encode()).decode()}"
    env = {name: value for name, value in os.environ.items() if name not in _REPOSITORY_VARIABLES}
    env |= {
        "GIT_TERMINAL_PROMPT": "0",
        "GIT_ALLOW_PROTOCOL": "https:http:ssh:git" + (":file" if is_trusted else ""),
        "GIT_CONFIG_COUNT": str(len(settings)),
    }
    env |= _WITHOUT_LOGINS if is_anonymous else {}
    for number, (key, value) in enumerate(settings.items()):
        env |= {f"GIT_CONFIG_KEY_{number}": key, f"GIT_CONFIG_VALUE_{number}": value}
    folder.mkdir(parents=True, exist_ok=True)
    for step in (
        ["init", "-q"],
        ["fetch", "-q", "--depth=1", "--", url, ref or "HEAD"],
        ["checkout", "-q", "FETCH_HEAD"],
    ):
        done = await children.run(["git", "-C", folder, *step], env=env, timeout=_TIMEOUT)
        if done.returncode:
            said = " ".join(done.stderr.decode(errors="replace").replace(url, without_login(url)).split())
            raise SailplaneError(f"git cannot fetch {without_login(url)}: {said[:300]}")
    shutil.rmtree(folder / ".git")
