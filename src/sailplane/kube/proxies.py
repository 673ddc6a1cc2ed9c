"""Chooses the proxy for a server. The rules are Go's, so that the choice is the same as kubectl's or Vault's."""

import ipaddress
from collections.abc import Mapping
from urllib.parse import urlsplit

from sailplane.errors import SailplaneError
from sailplane.kube.config import ClusterConfig


def proxy_for(config: ClusterConfig, environment: Mapping[str, str]) -> str | None:
    return proxy_to(config.server, environment, config.proxy)


def proxy_to(server: str, environment: Mapping[str, str], configured: str | None = None) -> str | None:
    proxy = configured or _from_environment(server, environment)
    if not proxy:
        return None
    scheme, separator, _ = proxy.partition("://")
    if separator and scheme not in ("http", "https"):
        raise SailplaneError(f"the proxy for {server} is {scheme}, but only http and https are supported")
    return proxy if separator else f"http://{proxy}"


def _from_environment(server: str, environment: Mapping[str, str]) -> str:
    def variable(name: str) -> str:
        return environment.get(name.upper()) or environment.get(name, "")

    url = urlsplit(server)
    host, port = url.hostname or "", url.port or (443 if url.scheme == "https" else 80)
    exempt = ["localhost", "127.0.0.0/8", "::1", *variable("no_proxy").lower().split(",")]
    if any(_covers(entry.strip(), host, port) for entry in exempt):
        return ""
    return variable(f"{url.scheme}_proxy")


def _covers(entry: str, host: str, port: int) -> bool:
    if entry == "*":
        return True
    entry = entry.removesuffix(f":{port}").strip("[]").removeprefix("*")
    try:
        return ipaddress.ip_address(host) in ipaddress.ip_network(entry, strict=False)
    except ValueError:
        return bool(entry) and (host == entry or host.endswith("." + entry.removeprefix(".")))
