"""The command that adds an optional part to this installation of Sailplane.

No command names Sailplane without a URL, because a package of that name on an index is not ours.
"""

import json
import shlex
import sys
import tomllib
from dataclasses import dataclass
from importlib import metadata
from pathlib import Path
from typing import Any, Literal
from urllib.parse import urlsplit
from urllib.request import url2pathname

from packaging.requirements import Requirement


@dataclass(frozen=True)
class Installation:
    tool: Literal["uv tool", "pipx", "uv pip", "pip"]
    python: str
    environment: str = "sailplane"
    """The name of the virtual environment's folder, which is how pipx knows it."""
    url: str = ""
    """Where `uv tool` can get this same build again. It is empty if a new install would fail or lose something."""
    extras: tuple[str, ...] = ()
    """The extras that `uv tool` was asked for."""


def command_to_add(extra: str, requirements: list[str], installed: Installation) -> str:
    if installed.tool == "uv tool" and installed.url:
        extras = ",".join(sorted({extra, *installed.extras}))
        return shlex.join(["uv", "tool", "install", f"sailplane[{extras}] @ {installed.url}"])
    if installed.tool == "pipx":
        return shlex.join(["pipx", "inject", installed.environment, *requirements])
    if installed.tool == "pip":
        return shlex.join([installed.python, "-m", "pip", "install", *requirements])
    return shlex.join(["uv", "pip", "install", "--python", installed.python, *requirements])


def how_to_add(extra: str) -> str:
    ours = metadata.distribution("sailplane")
    installed = installation_of(ours, Path(sys.prefix), sys.executable)
    return command_to_add(extra, requirements_of(extra, ours), installed)


def requirements_of(extra: str, distribution: metadata.Distribution) -> list[str]:
    return [
        line.partition(";")[0].strip()
        for line in distribution.requires or ()
        if (marker := Requirement(line).marker)
        and marker.evaluate({"extra": extra})
        and not marker.evaluate()
    ]


def installation_of(distribution: metadata.Distribution, prefix: Path, python: str) -> Installation:
    if (prefix / "pipx_metadata.json").is_file():
        return Installation("pipx", python, environment=prefix.name)
    if (receipt := prefix / "uv-receipt.toml").is_file():
        asked = tomllib.loads(receipt.read_text(encoding="utf-8"))["tool"]["requirements"]
        # A new install would drop the packages that were added with --with.
        if len(asked) == 1 and isinstance(asked[0], dict):
            url = _url_of(json.loads(distribution.read_text("direct_url.json") or "{}"))
            return Installation("uv tool", python, url=url, extras=tuple(asked[0].get("extras", ())))
    by_uv = (distribution.read_text("INSTALLER") or "").strip() == "uv"
    return Installation("uv pip" if by_uv else "pip", python)


def _url_of(origin: dict[str, Any]) -> str:
    """The URL of a record in the format of PEP 610, unless it names an editable folder or something that has gone."""
    url: str = origin.get("url", "")
    parts = urlsplit(url)
    is_gone = parts.scheme == "file" and not Path(url2pathname(parts.path)).exists()
    if is_gone or origin.get("dir_info", {}).get("editable") or "subdirectory" in origin:
        return ""
    if repository := origin.get("vcs_info"):
        return f"{repository['vcs']}+{url}@{repository['commit_id']}"
    return url
