"""Runs the Helm binary. Each run has a folder of its own, and no secret is in its arguments or environment."""

import base64
import os
import re
import sys
import tempfile
from collections.abc import AsyncIterator, Awaitable, Callable, Mapping
from contextlib import AsyncExitStack, asynccontextmanager
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

import msgspec

from sailplane.api.objects import Obj
from sailplane.builtin.providers.helm.chart_login import ChartLogins
from sailplane.builtin.providers.helm.numbers import for_file, set_flags
from sailplane.builtin.providers.helm.token_file import token_file
from sailplane.errors import SailplaneError
from sailplane.formats.durations import parse_duration
from sailplane.formats.redaction import Redactor
from sailplane.formats.text import printable
from sailplane.kube.config import ClusterConfig, Pem
from sailplane.oci.logins import Login
from sailplane.programs import children, downloads, pins

HELM = pins.helm(pins.this_platform())

# This is Python and not a shell script, because the image has no `cat`.
_POST_RENDERER = (
    "import os, pathlib, sys; os.chdir(sys.argv[1]); pathlib.Path('all.yaml').write_bytes(sys.stdin.buffer.read()); "
    "os.dup2(os.open('errors', os.O_WRONLY | os.O_CREAT | os.O_TRUNC, 0o600), 2); "
    "os.execv(sys.argv[2], ['kubectl', 'kustomize', '.'])"
)
_PASSED_ON = re.compile(r"(https?|no)_proxy|SSL_CERT_(FILE|DIR)", re.IGNORECASE)
_CHART_NAME = re.compile(r"[A-Za-z0-9][A-Za-z0-9._/-]*")
_FLAGS = {
    "wait": "--wait",
    "skipCRDs": "--skip-crds",
    "takeOwnership": "--take-ownership",
    "ssaForceConflicts": "--force-conflicts",
}
_PULL_FLAGS = {"insecureSkipTLSVerify": "--insecure-skip-tls-verify", "plainHTTP": "--plain-http"}
_PULL_SECONDS = 300.0
# JSON allows these characters unescaped in a string. YAML refuses them, or takes them for a line break.
_UNSAFE_IN_YAML = re.compile("[\x7f-\x9f\u2028\u2029\ufeff\ufffe\uffff]")


def wait_timeout(parameters: Obj) -> float:
    try:
        return parse_duration(parameters.get("waitTimeout") or "5m")
    except SailplaneError as error:
        raise SailplaneError(f"spec.forProvider.waitTimeout: {error}") from None


def chart_source(chart: Obj) -> str:
    """The chart's URL or repository. Only URLs are allowed, since Helm would read a path from our own disk."""
    source = str(chart.get("url") or chart.get("repository") or "")
    if not re.match(r"(https?|oci)://[^/\s]", source):
        raise SailplaneError(
            "spec.forProvider.chart needs a repository or a url that starts with https://, http:// or oci://"
        )
    if not chart.get("url") and not _CHART_NAME.fullmatch(chart.get("name") or ""):
        raise SailplaneError("spec.forProvider.chart.name must be the name of a chart in the repository")
    if chart.get("digest") and not source.startswith("oci://"):
        raise SailplaneError("spec.forProvider.chart.digest is only for an oci:// repository")
    return source


def _registry_of(source: str) -> str:
    """The host of an `oci://` source, or "" for another."""
    return source.split("/")[2] if source.startswith("oci://") else ""


def document(content: Any) -> bytes:
    """Encode a file for Helm. It ends in a newline, or Helm would drop it if its length is a multiple of 4,096."""
    text = msgspec.json.encode(content).decode()
    return f"{_UNSAFE_IN_YAML.sub(_escaped, text)}\n".encode()


def _escaped(character: re.Match[str]) -> str:
    return f"\\u{ord(character[0]):04x}"


@dataclass(frozen=True, slots=True)
class Helm:
    folder: Path
    name: str
    namespace: str
    parameters: Obj
    logins: ChartLogins | None = None

    async def upgrade(self, values: Obj, patches: list[Any], version: str, labels: Mapping[str, str]) -> None:
        """Install or upgrade the release. `version` is a chart version or a range; empty means the newest."""
        parameters = self.parameters
        flags = [flag for switch, flag in _FLAGS.items() if parameters.get(switch)]
        flags += [] if parameters.get("skipCreateNamespace") else ["--create-namespace"]
        flags += [await self._post_renderer(patches)] if patches else []
        flags += [
            f"--history-max={parameters.get('maxHistory', 20)}",
            f"--values={self._write('values.json', for_file(values))}",
            *set_flags(values),
            *(f"--labels={key}={value}" for key, value in labels.items()),
        ]
        await self.change("upgrade", "--install", "--reset-values", *flags, after=[await self._pull(version)])

    async def change(self, *command: str, after: list[str] | None = None) -> None:
        seconds = wait_timeout(self.parameters)
        where = (f"--kubeconfig={self.folder / 'kubeconfig'}", f"--namespace={self.namespace}")
        # Helm's --timeout applies to each hook and to the wait separately, so the process gets several times as long.
        arguments = (*command, *where, f"--timeout={seconds:.0f}s", "--", self.name, *(after or ()))
        await self._run(*arguments, timeout=4 * seconds + 60)

    async def _pull(self, version: str) -> str:
        chart, parameters = self.parameters["chart"], self.parameters
        source, login = chart_source(chart), chart.get("pullSecretRef") or {}
        is_insecure = bool(parameters.get("insecureSkipTLSVerify"))
        flags = [flag for switch, flag in _PULL_FLAGS.items() if parameters.get(switch)]
        flags += [f"--version={version}"] if version else []
        if login and not (login.get("username") and login.get("password")):
            raise SailplaneError(
                "the Secret in spec.forProvider.chart.pullSecretRef needs a username and a password"
            )
        if registry := _registry_of(source):
            self._log_in(registry, Login(login["username"], login["password"]) if login else None)
            source = source if chart.get("url") else f"{source.rstrip('/')}/{chart['name']}"
            source += f"@{chart['digest']}" if chart.get("digest") else ""
        else:
            entry = {"name": "charts", "url": source, "insecure_skip_tls_verify": is_insecure}
            self._write(
                "repositories.json",
                {"repositories": [entry | {key: login.get(key, "") for key in ("username", "password")}]},
            )
            # Helm sends a repository's login to a chart URL only if the repository's index lists that URL, so we write
            # an index that does.
            if chart.get("url"):
                listed = {"name": "chart", "version": "0.0.0", "apiVersion": "v2", "urls": [source]}
                self._write("indexes/charts-index.yaml", {"apiVersion": "v1", "entries": {"chart": [listed]}})
            else:
                await self._run("repo", "update", timeout=_PULL_SECONDS)
                source = f"charts/{chart['name']}"
        (into := self.folder / "chart").mkdir()
        pull = partial(
            self._run, "pull", *flags, f"--destination={into}", "--", source, timeout=_PULL_SECONDS
        )
        try:
            await pull()
        except SailplaneError as refusal:
            if login or not (registry and self.logins and self.logins.clouds.serves(registry.lower())):
                raise
            await self._pull_through(self.logins, registry, pull, refusal)
        return str(next(into.iterdir()))

    async def _pull_through(
        self, logins: ChartLogins, registry: str, pull: Callable[[], Awaitable[None]], refusal: SailplaneError
    ) -> None:
        """Pull with the cloud's login, after an anonymous pull has failed. So a public chart waits for no cloud."""
        try:
            login = await logins.login(registry.lower(), self.parameters)
        except SailplaneError as error:
            raise SailplaneError(
                f"{str(refusal).rstrip('.')}. It was tried without a login: {error}"
            ) from None
        self._log_in(registry, login)
        try:
            await pull()
        except SailplaneError as error:
            logins.clouds.discard(registry.lower())
            raise SailplaneError(Redactor([login.password, login.basic])(str(error))) from None

    def _log_in(self, registry: str, login: Login | None) -> None:
        self._write("registries.json", {"auths": {registry: {"auth": login.basic}} if login else {}})

    async def _post_renderer(self, patches: list[Any]) -> str:
        if not all(isinstance(each, dict) and "path" not in each for each in patches):
            raise SailplaneError(
                "each item of patches in spec.forProvider.patchesFrom must hold its patch, and no path"
            )
        work = self._write(
            "patching/kustomization.yaml", {"resources": ["all.yaml"], "patches": patches}
        ).parent
        kubectl = await downloads.fetch(pins.KUBECTL)
        arguments = ["-I", "-S", "-c", _POST_RENDERER, str(work), str(kubectl)]
        plugin = {
            "apiVersion": "v1",
            "type": "postrenderer/v1",
            "name": "patches",
            "version": "1.0.0",
            "runtime": "subprocess",
        }
        command = {"platformCommand": [{"command": sys.executable, "args": arguments}]}
        self._write("plugins/patches/plugin.yaml", plugin | {"runtimeConfig": command})
        return "--post-renderer=patches"

    async def _run(self, *arguments: str, timeout: float) -> None:
        places = {
            "HOME": "",
            "TMPDIR": "",
            "HELM_PLUGINS": "plugins",
            "HELM_REGISTRY_CONFIG": "registries.json",
            "HELM_REPOSITORY_CONFIG": "repositories.json",
            "HELM_REPOSITORY_CACHE": "indexes",
        }
        environment = {name: value for name, value in os.environ.items() if _PASSED_ON.fullmatch(name)}
        environment |= {name: str(self.folder / path) for name, path in places.items()} | {"PATH": os.defpath}
        finished = await children.run(
            [await downloads.fetch(HELM), *arguments], env=environment, timeout=timeout
        )
        if finished.returncode:
            said = (finished.stdout if arguments[0] == "repo" else b"") + finished.stderr
            said += errors.read_bytes() if (errors := self.folder / "patching/errors").exists() else b""
            text = said.decode(errors="replace").replace(f"{self.folder}/", "")
            cause = text if arguments[0] == "repo" else text.partition("Error: ")[2] or text
            raise SailplaneError(f"helm {arguments[0]} failed: {printable(' '.join(cause.split()))[:2000]}")

    def _write(self, name: str, content: Any) -> Path:
        (path := self.folder / name).parent.mkdir(parents=True, exist_ok=True)
        path.write_bytes(document(content))
        return path


@asynccontextmanager
async def helm_for(
    cluster: ClusterConfig, name: str, namespace: str, parameters: Obj, logins: ChartLogins | None = None
) -> AsyncIterator[Helm]:
    async with AsyncExitStack() as stack:
        folder = Path(stack.enter_context(tempfile.TemporaryDirectory(prefix="helm")))
        if cluster.token_source:
            path = await stack.enter_async_context(token_file(cluster.token_source, folder / "token"))
            cluster = replace(cluster, token_file=path)
        (folder / "kubeconfig").write_bytes(msgspec.json.encode(_kubeconfig(cluster)))
        yield Helm(folder, name, namespace, parameters, logins)


def _kubeconfig(config: ClusterConfig) -> Obj:
    def pem(name: str, value: Pem) -> Obj:
        if isinstance(value, bytes):
            return {f"{name}-data": base64.b64encode(value).decode()}
        return {name: str(value)} if value else {}

    cluster = {
        "server": config.server,
        "insecure-skip-tls-verify": config.insecure,
        "tls-server-name": config.server_name,
        "proxy-url": config.proxy,
        **pem("certificate-authority", config.authority),
    }
    user: Obj = {"token": config.token, "tokenFile": str(config.token_file or "")}
    user |= pem("client-certificate", config.certificate) | pem("client-key", config.key)
    if config.headers:
        raise SailplaneError(
            "a kubeconfig with a password or with impersonation is not supported. Use a token"
        )
    return {
        "apiVersion": "v1",
        "kind": "Config",
        "current-context": "target",
        "contexts": [{"name": "target", "context": {"cluster": "target", "user": "target"}}],
        "clusters": [{"name": "target", "cluster": cluster}],
        "users": [{"name": "target", "user": user}],
    }
