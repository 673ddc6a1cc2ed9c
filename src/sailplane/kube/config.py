"""A cluster's address and our credentials for it: from kubeconfig files, or from a pod's service account.

Several files merge as they do for kubectl: the first to define a name, or the current context, wins.
Files that hold credentials are only named here. `credentials.py` reads them, and again when they rotate.
"""

import base64
import os
from collections.abc import Iterable, Mapping
from dataclasses import dataclass, field
from itertools import pairwise
from pathlib import Path
from typing import Any, Protocol, TypeVar
from urllib.parse import quote, urlsplit

import msgspec

from sailplane.errors import SailplaneError
from sailplane.formats.yaml import MAX_BYTES, read_documents

SERVICE_ACCOUNT_FOLDER = Path("/var/run/secrets/kubernetes.io/serviceaccount")

_EXEC_VERSIONS = ("client.authentication.k8s.io/v1", "client.authentication.k8s.io/v1beta1")
_EMBED = "Put the credentials into it"

Pem = bytes | Path | None


@dataclass(frozen=True)
class ExecPlugin:
    """A program that prints credentials."""

    api_version: str
    argv: tuple[str, ...]
    env: Mapping[str, str] = field(default_factory=dict, repr=False)
    install_hint: str = ""
    wants_cluster: bool = False
    cluster_settings: Any = field(default=None, repr=False)


class TokenSource(Protocol):
    """Bearer tokens that something in this process obtains and caches."""

    advice: str
    """What to check if the server refuses them."""

    async def token(self) -> str:
        """A token that has a few minutes left, if it can be renewed at all."""

    def discard(self, token: str) -> None:
        """Notes that the server has refused a token."""


@dataclass(frozen=True)
class LoginHints:
    """What a kubeconfig says about logging in, for a caller that does so in place of its program."""

    cluster: str = ""
    """The name of the cluster's entry."""
    arguments: tuple[str, ...] = field(default=(), repr=False)
    """The arguments of its exec plugin, and the settings of its auth-provider as `name=value`."""

    def option(self, *names: str) -> str:
        """The last value given for one of the names, as `name value` or `name=value`. Empty if there is none."""
        found = ""
        for argument, following in pairwise((*self.arguments, "")):
            name, separator, value = argument.partition("=")
            if name in names:
                found = value if separator else following
        return found


@dataclass(frozen=True)
class ClusterConfig:
    server: str
    origin: str = ""
    """The source of this configuration, in words for error messages."""
    context: str = ""
    files: tuple[Path, ...] = ()
    """The kubeconfig files in which `context` was looked up. Both are empty in a pod."""
    namespace: str = "default"
    authority: Pem = field(default=None, repr=False)
    insecure: bool = False
    server_name: str = ""
    proxy: str = field(default="", repr=False)
    certificate: Pem = field(default=None, repr=False)
    key: Pem = field(default=None, repr=False)
    token: str = field(default="", repr=False)
    token_file: Path | None = None
    plugin: ExecPlugin | None = None
    token_source: TokenSource | None = None
    headers: tuple[tuple[str, str], ...] = field(default=(), repr=False)
    cloud: Any = field(default=None, compare=False)
    """The kubeconfig extension `sailplane.dev/cloud`: the emulator or profile that an embedded control plane uses."""
    is_embedded: bool = False
    """Whether it was chosen as a running embedded control plane, and not by its kubeconfig."""


class _Named(msgspec.Struct):
    name: str
    value: str = ""
    extension: Any = None


class _Cluster(msgspec.Struct, rename="kebab"):
    server: str = ""
    certificate_authority: str = ""
    certificate_authority_data: str = ""
    insecure_skip_tls_verify: bool = False
    tls_server_name: str = ""
    proxy_url: str = ""
    extensions: list[_Named] = []

    def extension(self, name: str) -> Any:
        return next((each.extension for each in self.extensions if each.name == name), None)


class _Exec(msgspec.Struct, rename="camel"):
    command: str
    api_version: str = ""
    args: list[str] = []
    env: list[_Named] = []
    install_hint: str = ""
    provide_cluster_info: bool = False
    interactive_mode: str = ""


class _AuthProvider(msgspec.Struct):
    config: dict[str, Any] = {}


class _User(msgspec.Struct, rename="kebab"):
    client_certificate: str = ""
    client_certificate_data: str = ""
    client_key: str = ""
    client_key_data: str = ""
    token: str = ""
    token_file: str = msgspec.field(default="", name="tokenFile")
    username: str = ""
    password: str = ""
    as_user: str = msgspec.field(default="", name="as")
    as_uid: str = ""
    as_groups: list[str] = []
    as_user_extra: dict[str, list[str]] = {}
    auth_provider: _AuthProvider | None = None
    exec: _Exec | None = None


class _Context(msgspec.Struct):
    cluster: str = ""
    user: str = ""
    namespace: str = ""


class _Entry(msgspec.Struct):
    """A cluster, user or context. Only the chosen one is validated, so a broken entry does not spoil the file."""

    name: str
    cluster: Any = {}
    user: Any = {}
    context: Any = {}


class _File(msgspec.Struct, rename="kebab"):
    current_context: str = ""
    clusters: list[_Entry] = []
    users: list[_Entry] = []
    contexts: list[_Entry] = []


_Model = TypeVar("_Model")


def load_kubeconfig(paths: str | Path | Iterable[str | Path], context: str | None = None) -> ClusterConfig:
    """Read one file, a list of them, or a string in the form of $KUBECONFIG. Missing ones are skipped."""
    return _resolve_context(_read_files(paths), context)


def parse_kubeconfig(content: bytes, cure: str = _EMBED) -> ClusterConfig:
    """Parses a kubeconfig from a Secret. Its author must not be able to run programs or read files on this machine."""
    return _self_contained(_resolve_context(*_parse(content)), cure)


def parse_kubeconfig_without_login(content: bytes) -> tuple[ClusterConfig, LoginHints]:
    """Like `parse_kubeconfig`, for a caller with its own token. Of the user, certificates and impersonation stay."""
    files, name = _parse(content)
    context, path = _find(files, "context", name, _Context)
    has_user = any(entry.name == context.user for entry in files[path].users)
    user = _find(files, "user", context.user, _User)[0] if has_user else _User()
    settings = user.auth_provider.config if user.auth_provider else {}
    arguments = (
        *(f"{key}={value}" for key, value in settings.items()),
        *(user.exec.args if user.exec else ()),
    )
    kept = msgspec.structs.replace(user, token="", token_file="", username="", auth_provider=None, exec=None)
    return _self_contained(_resolve_context(files, name, kept), _EMBED), LoginHints(
        context.cluster, arguments
    )


def _parse(content: bytes) -> tuple[dict[Path, _File], str]:
    """The kubeconfig in `content`, and the name of the context to use."""
    source = Path("its kubeconfig")
    try:
        documents = read_documents(content, str(source))
    except SailplaneError:  # The parser's message could quote the Secret.
        raise SailplaneError("its kubeconfig is not YAML") from None
    file = _convert(documents[0].value if documents else {}, _File, "it is not a kubeconfig")
    if not (name := file.current_context or (file.contexts[0].name if len(file.contexts) == 1 else "")):
        raise SailplaneError("its kubeconfig sets no current context. Set current-context in it")
    return {source: file}, name


def _self_contained(cluster: ClusterConfig, cure: str) -> ClusterConfig:
    named = (cluster.token_file, cluster.key, cluster.certificate, cluster.authority)
    if cluster.plugin or any(isinstance(each, Path) for each in named):
        raise SailplaneError(f"its kubeconfig runs a program or reads a file. {cure}")
    return cluster


def _resolve_context(
    files: dict[Path, _File], context: str | None, user: _User | None = None
) -> ClusterConfig:
    """`user` takes the place of the context's own."""
    where = ", ".join(map(str, files))
    name = context or next((file.current_context for file in files.values() if file.current_context), "")
    if not name:
        raise SailplaneError(f"{where} sets no current context; choose one with --context")
    chosen, context_file = _find(files, "context", name, _Context)
    cluster, cluster_file = _find(files, "cluster", chosen.cluster, _Cluster)
    user_file = context_file
    if user is None:
        user, user_file = _find(files, "user", chosen.user, _User) if chosen.user else (_User(), user_file)
    if user.auth_provider:
        raise SailplaneError(
            f"{user_file}: user {chosen.user!r} has an auth-provider, which is not supported; "
            "use an exec plugin, such as kubelogin"
        )
    return ClusterConfig(
        server=_server_url(cluster.server, f"{cluster_file}: cluster {chosen.cluster!r}"),
        origin=f"context {name} of {context_file}",
        context=name,
        files=tuple(files),
        namespace=chosen.namespace or "default",
        authority=_pem(cluster.certificate_authority_data, cluster.certificate_authority, cluster_file),
        insecure=cluster.insecure_skip_tls_verify,
        server_name=cluster.tls_server_name,
        proxy=cluster.proxy_url,
        certificate=_pem(user.client_certificate_data, user.client_certificate, user_file),
        key=_pem(user.client_key_data, user.client_key, user_file),
        token=user.token.strip(),
        token_file=user_file.parent / user.token_file if user.token_file else None,
        plugin=_plugin(user.exec, cluster, user_file) if user.exec else None,
        headers=_headers(user),
        cloud=cluster.extension("sailplane.dev/cloud"),
    )


def in_cluster(folder: Path = SERVICE_ACCOUNT_FOLDER) -> ClusterConfig:
    host, port = os.environ.get("KUBERNETES_SERVICE_HOST"), os.environ.get("KUBERNETES_SERVICE_PORT")
    if not host or not port:
        raise SailplaneError("not running in a pod (KUBERNETES_SERVICE_HOST is not set); pass --kubeconfig")
    namespace = folder / "namespace"
    return ClusterConfig(
        server=f"https://[{host}]:{port}" if ":" in host else f"https://{host}:{port}",
        origin="the pod's service account",
        namespace=namespace.read_text().strip() if namespace.exists() else "default",
        authority=folder / "ca.crt",
        token_file=folder / "token",
    )


def _read_files(paths: str | Path | Iterable[str | Path]) -> dict[Path, _File]:
    if isinstance(paths, str | Path):
        paths = paths.split(os.pathsep) if isinstance(paths, str) else [paths]
    wanted = [Path(path).expanduser().absolute() for path in paths if path]
    files = {}
    for path in wanted:
        try:
            with path.open("rb") as file:
                documents = read_documents(file.read(MAX_BYTES + 1), str(path))
        except FileNotFoundError:
            continue
        except OSError as error:
            raise SailplaneError(f"cannot read the kubeconfig {path}: {error.strerror}") from None
        files[path] = _convert(documents[0].value if documents else {}, _File, f"{path} is not a kubeconfig")
    if not files:
        raise SailplaneError(f"there is no kubeconfig at {', '.join(map(str, wanted)) or 'an empty path'}")
    return files


def _convert(value: Any, model: type[_Model], where: str) -> _Model:
    try:
        return msgspec.convert(_without_nulls(value), model)
    except msgspec.ValidationError as error:
        raise SailplaneError(f"{where}: {error}") from None


def _without_nulls(value: Any) -> Any:
    """Drops the keys whose value is null, which is how kubectl writes an empty list."""
    if isinstance(value, dict):
        return {key: _without_nulls(item) for key, item in value.items() if item is not None}
    return [_without_nulls(item) for item in value] if isinstance(value, list) else value


def _find(files: dict[Path, _File], section: str, name: str, model: type[_Model]) -> tuple[_Model, Path]:
    entries = [(entry, path) for path, file in files.items() for entry in getattr(file, f"{section}s")]
    for entry, path in entries:
        if entry.name == name:
            return _convert(getattr(entry, section), model, f"{path}: {section} {name!r}"), path
    known = ", ".join(sorted({entry.name for entry, _ in entries})) or "none"
    raise SailplaneError(f"there is no {section} {name!r} in {', '.join(map(str, files))} (found: {known})")


def _server_url(server: str, where: str) -> str:
    url = server if "://" in server else f"https://{server}"
    try:
        parts = urlsplit(url)
        if parts.scheme in ("http", "https") and parts.hostname and parts.port != 0 and not parts.username:
            return url.rstrip("/")
    except ValueError:
        pass
    raise SailplaneError(f"{where}: server must be a URL such as https://host:6443")


def _pem(data: str, name: str, file: Path) -> Pem:
    if not data:
        return file.parent / name if name else None
    try:
        return base64.b64decode("".join(data.split()), validate=True)
    except ValueError:
        raise SailplaneError(f"{file}: the data of a certificate or key is not base64") from None


def _plugin(spec: _Exec, cluster: _Cluster, file: Path) -> ExecPlugin:
    if spec.api_version not in _EXEC_VERSIONS:
        raise SailplaneError(f"{file}: exec.apiVersion must be {' or '.join(_EXEC_VERSIONS)}")
    if spec.interactive_mode == "Always":
        raise SailplaneError(
            f"{file}: {spec.command} needs a terminal (interactiveMode: Always), which is not supported; "
            "log in with kubectl first, and set interactiveMode: IfAvailable"
        )
    command = str(file.parent / spec.command) if os.sep in spec.command else spec.command
    return ExecPlugin(
        api_version=spec.api_version,
        argv=(command, *spec.args),
        env={entry.name: entry.value for entry in spec.env},
        install_hint=spec.install_hint,
        wants_cluster=spec.provide_cluster_info,
        cluster_settings=cluster.extension("client.authentication.k8s.io/exec"),
    )


def _headers(user: _User) -> tuple[tuple[str, str], ...]:
    basic = base64.b64encode(f"{user.username}:{user.password}".encode()).decode()
    headers = [
        ("Authorization", f"Basic {basic}" if user.username else ""),
        ("Impersonate-User", user.as_user),
        ("Impersonate-Uid", user.as_uid),
        *(("Impersonate-Group", group) for group in user.as_groups),
    ]
    for key, values in user.as_user_extra.items():
        headers += [(f"Impersonate-Extra-{quote(key, safe='')}", value) for value in values]
    return tuple((name, value) for name, value in headers if value)
