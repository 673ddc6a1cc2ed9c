"""A provider's own process: the controllers of its kinds, and nothing else."""

import argparse
import asyncio
import os
import signal
import socket
import sys
from collections.abc import Callable, Sequence

from sailplane.api.composites import storage_gvk
from sailplane.api.objects import CRD, Obj
from sailplane.engine.engine import Engine
from sailplane.engine.settings import EngineSettings
from sailplane.engine.sharding.leases import LeaseSettings
from sailplane.errors import SailplaneError
from sailplane.formats.durations import parse_duration
from sailplane.formats.images import dns_label
from sailplane.formats.yaml import dump
from sailplane.kube.client import Client
from sailplane.kube.config import in_cluster, load_kubeconfig
from sailplane.managed.controller import managed_controller
from sailplane.managed.kinds import ManagedKinds
from sailplane.managed.provider import Offer, ProviderSettings
from sailplane.managed.provider_configs.usage import config_controller
from sailplane.managed.settings import ManagedSettings
from sailplane.managed.static_provider import StaticProvider
from sailplane.secret_stores.publishing import Stores
from sailplane.telemetry import configure_logs

_USAGE_INTERVAL = 1.0


def run(
    group: str, implement: Callable[[ProviderSettings], StaticProvider], arguments: Sequence[str] | None
) -> None:
    parser = argparse.ArgumentParser(description=f"The provider of {group}.")
    parser.add_argument("command", nargs="?", choices=("start", "crds"), default="start")
    parser.add_argument("--poll", default="1m", help="between looks at each resource")
    parser.add_argument("--debug", "-d", action="store_true")
    given = parser.parse_args(arguments)
    try:
        namespace = os.environ.get("POD_NAMESPACE", "crossplane-system")
        provider = implement(ProviderSettings(parse_duration(given.poll), namespace=namespace))
        if given.command == "crds":
            sys.stdout.write("---\n".join(map(dump, provider.crds)))
            return
        configure_logs(debug=given.debug)
        asyncio.run(
            _serve(provider, LeaseSettings(namespace, socket.gethostname().lower(), dns_label(group)))
        )
    except SailplaneError as error:
        sys.exit(f"error: {error}")


async def _serve(provider: StaticProvider, leases: LeaseSettings) -> None:
    stopping = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, stopping.set)
    cluster = load_kubeconfig(named) if (named := os.environ.get("KUBECONFIG")) else in_cluster()
    async with Client(cluster) as client:
        stores = Stores(client)
        try:
            async with Engine(client, EngineSettings(), {CRD: _drop_schemas}, leases) as engine:
                kinds, settings = ManagedKinds(), ManagedSettings(provider.poll_interval, leases.namespace)
                for kind in provider.kinds:
                    kinds.add(kind)
                    engine.start(managed_controller(kind, settings, kinds, stores))
                for crd in (each for each in provider.crds if not Offer(each).is_managed):
                    engine.start(config_controller(storage_gvk(crd), _USAGE_INTERVAL, settings.namespace))
                await stopping.wait()
        finally:
            await stores.close()


def _drop_schemas(crd: Obj) -> None:
    for version in crd["spec"]["versions"]:
        version.pop("schema", None)
