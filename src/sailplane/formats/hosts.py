"""Classifies a host by its name or address alone, without a DNS lookup."""

from contextlib import suppress
from ipaddress import ip_address, ip_network

_PRIVATE = tuple(map(ip_network, ("10.0.0.0/8", "172.16.0.0/12", "192.168.0.0/16")))


def is_loopback(host: str) -> bool:
    with suppress(ValueError):
        return ip_address(host).is_loopback
    return host == "localhost"


def is_private(host: str) -> bool:
    with suppress(ValueError):
        return any(ip_address(host) in network for network in _PRIVATE)
    return host.endswith((".local", ".localhost"))
