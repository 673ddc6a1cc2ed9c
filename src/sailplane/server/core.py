"""`core start` and `rbac start`: wire the controllers up, and run them until a signal ends the process."""

import asyncio
import signal
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack
from pathlib import Path

import structlog

from sailplane.api.admission import Webhook
from sailplane.api.failures import KindNotServed
from sailplane.api.kinds import MRD, XRD
from sailplane.api.objects import CRD
from sailplane.builtin.installed import Functions
from sailplane.builtin.table import Builtins
from sailplane.composition import setup as composition
from sailplane.engine.engine import Engine
from sailplane.engine.settings import EngineSettings
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.kube.settings import ClientSettings
from sailplane.oci.client import Registries
from sailplane.operations import setup as operations
from sailplane.packages import setup as packages
from sailplane.packages.crds import drop_provider_schemas
from sailplane.packages.settings import Webhooks
from sailplane.protection import setup as protection
from sailplane.rbac import setup as rbac
from sailplane.rbac.settings import RbacSettings
from sailplane.sandbox.confinement import weaknesses
from sailplane.server.listeners import health_application, listening, read_certificates
from sailplane.server.settings import CoreSettings
from sailplane.server.webhooks import configurations, webhook_application
from sailplane.workflows.cluster import choose_cluster

log = structlog.get_logger()

# No event announces a new permission, so a kind that is forbidden is tried again at least this often.
_CLIENT = ClientSettings(longest_backoff=3.0)


async def run_core(settings: CoreSettings) -> None:
    started = asyncio.Event()
    tls, authority = read_certificates(settings.certificates)
    builtins, functions = Builtins(settings.providers), Functions(settings.functions)
    registries = Registries(settings.functions.registries)
    if exposed := weaknesses():
        log.warning(f"This system cannot keep KCL and Python programs from {' or '.join(exposed)}")
    address, validating = settings.listen_address, list[Webhook]()
    url = (
        settings.webhook_url
        or f"https://crossplane-webhooks.{settings.namespace}.svc:{settings.webhook_port}"
    )
    async with AsyncExitStack() as stack:
        enter = stack.enter_async_context
        stack.push_async_callback(builtins.close)
        stack.push_async_callback(functions.close)
        stack.push_async_callback(registries.aclose)
        stack.push_async_callback(_call_all, stoppers := list[Callable[[], Awaitable[None]]]())
        health = health_application(started.is_set)
        await enter(listening(health, address, settings.health_probe_port, "--health-probe-port"))
        await enter(
            listening(
                webhook_application(builtins, validating),
                address,
                settings.webhook_port,
                "--webhook-port",
                tls,
            )
        )
        if settings.rbac_kubeconfig:
            await _start_rbac(stack, settings.rbac_kubeconfig, RbacSettings(settings.namespace))
        tuning = EngineSettings(concurrency=settings.concurrency, sync_interval=settings.sync_interval)
        client, engine = await _start_engine(stack, settings.kubeconfig, tuning)
        validating += composition.webhooks(engine.reader, settings.composition)
        validating.append(protection.webhook(engine.reader, client))
        for configuration in configurations(validating, url, authority):
            await client.apply(configuration, "sailplane-webhooks")
        stoppers.append(
            packages.start(engine, client, builtins, registries, Webhooks(url, authority), settings.packages)
        )
        composition.start(engine, settings.composition, functions.for_composition)
        protection.start(engine)
        if settings.operations:
            operations.start(engine, functions.for_operation)
        started.set()
        await _until_signalled()


async def run_rbac(kubeconfig: Path | None, settings: RbacSettings) -> None:
    async with AsyncExitStack() as stack:
        await _start_rbac(stack, kubeconfig, settings)
        await _until_signalled()


async def _call_all(stoppers: list[Callable[[], Awaitable[None]]]) -> None:
    await asyncio.gather(*(stop() for stop in stoppers))


async def _start_rbac(stack: AsyncExitStack, kubeconfig: Path | None, settings: RbacSettings) -> None:
    _, engine = await _start_engine(stack, kubeconfig, EngineSettings())
    rbac.start(engine, settings)


async def _start_engine(
    stack: AsyncExitStack, kubeconfig: Path | None, settings: EngineSettings
) -> tuple[Client, Engine]:
    client = await stack.enter_async_context(Client(choose_cluster(kubeconfig), _CLIENT))
    try:
        await client.resource(XRD)
    except KindNotServed:
        raise SailplaneError(
            f"the cluster of {client.config.origin} lacks Crossplane's CRDs; run `sailplane core init` first"
        ) from None
    return client, await stack.enter_async_context(
        Engine(client, settings, dict.fromkeys((CRD, MRD), drop_provider_schemas))
    )


async def _until_signalled() -> None:
    signalled = asyncio.Event()
    for number in (signal.SIGTERM, signal.SIGINT):
        asyncio.get_running_loop().add_signal_handler(number, signalled.set)
    log.info("Started")
    await signalled.wait()
    log.info("Stopping")
