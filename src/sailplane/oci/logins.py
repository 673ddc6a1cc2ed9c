"""Credentials for registries: from pull secrets, from Docker's config, and from its credential helpers."""

import base64
import os
import re
from dataclasses import dataclass, field
from fnmatch import fnmatchcase
from pathlib import Path
from typing import Any, Protocol

import msgspec

from sailplane.errors import SailplaneError
from sailplane.formats.decoding import decode_text
from sailplane.formats.images import DOCKER_HUB, Image, canonical_registry
from sailplane.programs import children
from sailplane.programs.folders import write_private

_HELPER_TIMEOUT = 30.0
_TOKEN_USER = "<token>"


@dataclass(frozen=True, slots=True)
class Login:
    username: str = ""
    password: str = field(default="", repr=False)
    identity_token: str = field(default="", repr=False)
    """An OAuth refresh token, which the token service exchanges for a bearer token."""
    registry_token: str = field(default="", repr=False)
    """A bearer token that is sent to the registry directly."""

    @property
    def basic(self) -> str:
        return base64.b64encode(f"{self.username}:{self.password}".encode()).decode()


class CloudLogins(Protocol):
    """The logins that a cloud gives to the controller's own identity, for that cloud's registries."""

    def serves(self, host: str) -> bool: ...

    async def login(self, host: str) -> Login:
        """The login for a host that it serves. It raises if there is none, with the reason."""

    def discard(self, host: str) -> None:
        """Note that the registry has refused the login, so that a new one is fetched."""


class _Entry(msgspec.Struct):
    auth: str = ""
    username: str = ""
    password: str = ""
    identitytoken: str = ""
    registrytoken: str = ""


class _Config(msgspec.Struct, rename="camel"):
    auths: dict[str, _Entry] = {}
    cred_helpers: dict[str, str] = {}
    creds_store: str = ""


def logins_in(data: bytes, image: Image, origin: str, *, is_legacy: bool = False) -> list[Login]:
    """The logins of a pull secret that match the image, most specific first. No credential helper is run."""
    text = decode_text(data, origin)
    config = _parse(f'{{"auths":{text}}}'.encode() if is_legacy else text.encode(), origin)
    fitting = sorted((key for key in config.auths if _fits(key, image)), key=len, reverse=True)
    logins = [_login(config.auths[key], origin) for key in fitting]
    return [login for login in logins if login != Login()]


async def docker_logins(image: Image) -> list[Login]:
    """The logins that `docker login` or `xpkg login` has stored for the image."""
    data = _read_docker_config()
    if helper := _helper(data, image.registry):
        answer = await _run_helper(helper, "get", _server(image.registry).encode())
        if answer.returncode == 0:
            return [_from_helper(answer.stdout, helper)]
        if b"not found" not in answer.stdout + answer.stderr:
            raise SailplaneError(f"docker-credential-{helper} {children.describe_exit(answer.returncode)}")
    return logins_in(data, image, str(_docker_config()))


async def store_login(registry: str, login: Login) -> str:
    """Store a login as `docker login` does, and return the name of the file or helper that keeps it."""
    data = _read_docker_config()
    if helper := _helper(data, registry):
        entry = {"ServerURL": _server(registry), "Username": login.username, "Secret": login.password}
        if code := (await _run_helper(helper, "store", msgspec.json.encode(entry))).returncode:
            raise SailplaneError(f"docker-credential-{helper} {children.describe_exit(code)}")
        return f"docker-credential-{helper}"
    _rewrite(data, registry, {_server(registry): {"auth": login.basic}})
    return str(_docker_config())


async def forget_login(registry: str) -> bool:
    """Remove the registry's login, and return whether one was stored."""
    data = _read_docker_config()
    helper = _helper(data, registry)
    erased = bool(helper) and (await _run_helper(helper, "erase", _server(registry).encode())).returncode == 0
    stored = any(_location(key) == (registry, "") for key in _parse(data, str(_docker_config())).auths)
    if stored:
        _rewrite(data, registry, {})
    return erased or stored


def _docker_config() -> Path:
    return Path(os.environ.get("DOCKER_CONFIG") or os.path.expanduser("~/.docker")) / "config.json"  # noqa: PTH111


def _read_docker_config() -> bytes:
    try:
        return decode_text(_docker_config().read_bytes(), str(_docker_config())).strip().encode() or b"{}"
    except (FileNotFoundError, NotADirectoryError):
        return b"{}"
    except OSError as error:
        raise SailplaneError(f"cannot read {_docker_config()}: {error.strerror}") from None


def _rewrite(data: bytes, registry: str, entries: dict[str, Any]) -> None:
    config = msgspec.json.decode(data)
    others = {key: each for key, each in config.get("auths", {}).items() if _location(key) != (registry, "")}
    try:
        _docker_config().parent.mkdir(0o700, parents=True, exist_ok=True)
        text = msgspec.json.format(msgspec.json.encode(config | {"auths": others | entries}))
        write_private(_docker_config().resolve(), text)
    except OSError as error:
        raise SailplaneError(f"cannot write {_docker_config()}: {error.strerror}") from None


def _parse(data: bytes, origin: str) -> _Config:
    try:
        return msgspec.json.decode(data, type=_Config)
    except (msgspec.DecodeError, UnicodeError, RecursionError):
        raise SailplaneError(f'{origin} is not a Docker config: expected JSON with "auths"') from None


def _server(registry: str) -> str:
    return f"https://{DOCKER_HUB}/v1/" if registry == DOCKER_HUB else registry


def _location(key: str) -> tuple[str, str]:
    host, _, path = key.rpartition("://")[2].partition("/")
    return canonical_registry(host), re.sub(r"^v[12](/|$)", "", path).strip("/")


def _fits(key: str, image: Image) -> bool:
    """Whether an `auths` key applies to the image. As in the kubelet, `*` is one DNS label and a path is a prefix."""
    host, path = _location(key)
    patterns, labels = host.replace("[", "[[]").split("."), image.registry.split(".")
    is_host = len(patterns) == len(labels) and all(map(fnmatchcase, labels, patterns))
    return is_host and (not path or f"{image.repository}/".startswith(f"{path}/"))


def _login(entry: _Entry, origin: str) -> Login:
    try:
        username, _, password = base64.b64decode(entry.auth).decode().partition(":")
    except ValueError:
        raise SailplaneError(f"{origin}: an `auth` must be user:password in base64") from None
    return Login(
        username or entry.username, password or entry.password, entry.identitytoken, entry.registrytoken
    )


def _helper(data: bytes, registry: str) -> str:
    config = _parse(data, str(_docker_config()))
    return config.cred_helpers.get(_server(registry), config.creds_store)


async def _run_helper(helper: str, action: str, given: bytes) -> children.Finished:
    argv = [f"docker-credential-{helper}", action]
    try:
        return await children.run(argv, env=os.environ, stdin=given, timeout=_HELPER_TIMEOUT)
    except children.CannotStart as error:
        raise SailplaneError(f"{error}. Install it, or take it out of {_docker_config()}") from None


def _from_helper(output: bytes, helper: str) -> Login:
    try:
        answer = msgspec.json.decode(output, type=dict[str, str])
        username, secret = answer["Username"], answer["Secret"]
    except (msgspec.DecodeError, UnicodeError, KeyError):
        raise SailplaneError(f"docker-credential-{helper} gave no Username and Secret") from None
    return Login(identity_token=secret) if username == _TOKEN_USER else Login(username, secret)
