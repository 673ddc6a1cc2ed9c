"""`core start` and `rbac start`: wire the controllers up, and run them until a signal ends the process."""

import asyncio
import signal
from collections.abc import Awaitable, Callable
from contextlib import AsyncExitStack, suppress
from dataclasses import replace
from functools import partial
from pathlib import Path

import structlog

from sailplane.api.admission import Webhooks
from sailplane.api.errors import KindNotServed
from sailplane.api.kinds import MRD, XRD
from sailplane.api.objects import CRD, GVK, uid_of
from sailplane.builtin.function_lookup import Functions
from sailplane.builtin.registry_logins import RegistryLogins
from sailplane.builtin.table import Builtins
from sailplane.composition import setup as composition
from sailplane.engine.engine import Engine
from sailplane.engine.settings import EngineSettings
from sailplane.engine.sharding.leases import LeaseSettings
from sailplane.kube.client import Client
from sailplane.kube.settings import ClientSettings
from sailplane.managed.feeds.controller import Feeds
from sailplane.managed.feeds.relay import Relay
from sailplane.oci.client import Registries
from sailplane.operations import setup as operations
from sailplane.packages import setup as packages
from sailplane.packages.crds import placeholders
from sailplane.packages.crds.controller import ServedKinds
from sailplane.packages.crds.decide import drop_provider_schemas
from sailplane.protection import definition_webhooks, usage_controller, usage_webhook
from sailplane.rbac import setup as rbac
from sailplane.rbac.settings import RbacSettings
from sailplane.sandbox.confinement import missing_protections
from sailplane.secret_stores.publishing import Stores
from sailplane.server.admission import Admission
from sailplane.server.function_metrics import measured
from sailplane.server.probes import METRICS, Health, serve_http
from sailplane.server.revision_plans import RevisionPlanner
from sailplane.server.settings import CoreSettings, ServerSettings
from sailplane.workflows.cluster import cluster_to_change
from sailplane.workflows.live_reader import ListingReader
from sailplane.workflows.plan.settings import PlanSettings
from sailplane.workflows.retry import until_answered

log = structlog.get_logger()

# No event announces a new RBAC permission, so a watch that is forbidden is retried at least this often.
_CLIENT = ClientSettings(longest_backoff=3.0)
_OPENSHIFT_CONSTRAINTS = GVK("security.openshift.io", "v1", "SecurityContextConstraints")
_SIGNALS = (signal.SIGTERM, signal.SIGINT)


async def run_core(settings: CoreSettings) -> None:
    await _run(settings.process, partial(_start_core, settings))


async def run_rbac(process: ServerSettings, settings: RbacSettings) -> None:
    async def start(stack: AsyncExitStack, health: Health) -> None:
        client = await _connect(stack, process.kubeconfig)
        rbac.start(await _start_engine(stack, client, process.engine, process.leases, health), settings)

    await _run(process, start)


async def _run(settings: ServerSettings, start: Callable[[AsyncExitStack, Health], Awaitable[None]]) -> None:
    running, health = asyncio.current_task(), Health(settings.stuck_after)
    assert running
    loop = asyncio.get_running_loop()
    health.beat()
    async with AsyncExitStack() as stack:
        for routes, port, flag in (
            (health.routes, settings.health_probe_port, "--health-probe-port"),
            (METRICS, settings.metrics_port, "--metrics-port"),
        ):
            if port:
                stack.enter_context(serve_http(routes, settings.listen_address, port, flag))
        for number in _SIGNALS:
            loop.add_signal_handler(number, running.cancel)
        with suppress(asyncio.CancelledError):
            await start(stack, health)
            health.is_started = True
            log.info("Started")
            await loop.create_future()
        running.uncancel()
        # Ignore further signals: a create under way must still store its resource's ID.
        for number in _SIGNALS:
            loop.add_signal_handler(number, lambda: None)
        health.is_started = False
        log.info("Stopping")


async def _start_core(settings: CoreSettings, stack: AsyncExitStack, health: Health) -> None:
    process, namespace = settings.process, settings.packages.namespace
    client = await _connect(stack, process.kubeconfig)
    builtins = Builtins(replace(settings.providers, home=client, control_plane=await _own_id(client)))
    address = Webhooks(namespace, settings.webhook_url)
    stack.push_async_callback(builtins.close)
    stores = Stores(client, settings.external_stores)
    stack.push_async_callback(stores.close)
    if settings.packages.pool:
        engine = await _start_engine(stack, client, process.engine, process.leases, health)
        ServedKinds(engine, builtins, stores, address, settings.packages).start()
        await stack.enter_async_context(Relay(client, engine, namespace))
        while not builtins.are_prepared:  # noqa: ASYNC110 (no event to await: the providers are not known yet)
            await asyncio.sleep(1)
        return
    settings = replace(
        settings, packages=replace(settings.packages, assigns_users=await _is_openshift(client))
    )
    if exposed := missing_protections():
        log.warning(f"This system cannot keep KCL and Python programs from {' or '.join(exposed)}")
    cloud_logins = RegistryLogins(settings.providers)
    stack.push_async_callback(cloud_logins.close)
    functions, registries = (
        Functions(settings.functions),
        Registries(settings.functions.registries, cloud_logins),
    )
    stoppers: list[Callable[[], Awaitable[None]]] = [functions.close, registries.aclose]
    stack.push_async_callback(_call_all, stoppers)
    admission = Admission(client, address, settings)
    await stack.enter_async_context(admission.listening(builtins))
    if settings.rbac_kubeconfig:
        leases = process.leases and replace(process.leases, pool="rbac")
        own = await _connect(stack, settings.rbac_kubeconfig)
        rbac.start(await _start_engine(stack, own, EngineSettings(), leases, health), RbacSettings(namespace))
    engine = await _start_engine(stack, client, process.engine, process.leases, health)
    engine.schemas.whole_crd = builtins.whole_crd
    readers = partial(ListingReader, client, engine.reader)
    validating = [
        *composition.webhooks(engine.reader, settings.composition),
        usage_webhook.webhook(engine.reader, client),
        placeholders.webhook(engine.reader, client),
        *definition_webhooks.webhooks(readers),
    ]
    await stack.enter_async_context(admission.registered(validating, engine.sync))
    relay = await stack.enter_async_context(Relay(client, engine, namespace))
    feeds = Feeds(engine, engine.reader, relay.wake)
    stack.push_async_callback(feeds.close)
    stoppers.append(
        packages.start(
            engine, client, readers, builtins, registries, stores, address, feeds, settings.packages
        )
    )
    # All that a revision's plan runs is in the cluster already, where the controller would run it too.
    planning = PlanSettings(settings.providers, settings.functions, home=namespace, trusts_files=True)
    planner = RevisionPlanner(process.kubeconfig, planning)
    composing = measured(functions.for_composition)
    composition.start(engine, readers, settings.composition, composing, stores, planner)
    usage_controller.start(engine)
    if settings.operations and not settings.composition.read_only:
        operations.start(engine, measured(functions.for_operation))


async def _own_id(client: Client) -> str:
    """The UID of a core CRD, which lasts as long as the installation and which every replica and pool may read."""
    name = f"compositeresourcedefinitions.{XRD.group}"
    return uid_of(await until_answered(partial(client.get, CRD, name), log.warning))


async def _call_all(stoppers: list[Callable[[], Awaitable[None]]]) -> None:
    await asyncio.gather(*(stop() for stop in stoppers))


async def _connect(stack: AsyncExitStack, kubeconfig: Path | None) -> Client:
    client = await stack.enter_async_context(Client(cluster_to_change(kubeconfig), _CLIENT))
    while True:
        try:
            await until_answered(partial(client.resource, XRD), log.warning)
            return client
        # The RBAC manager's pod may start before the core pod's init container has installed the CRDs.
        except KindNotServed:
            log.warning("Waiting for Crossplane's CRDs; `sailplane core init` installs them")
            await asyncio.sleep(_CLIENT.longest_backoff)


async def _is_openshift(client: Client) -> bool:
    try:
        await until_answered(partial(client.resource, _OPENSHIFT_CONSTRAINTS), log.warning)
    except KindNotServed:
        return False
    return True


async def _start_engine(
    stack: AsyncExitStack,
    client: Client,
    settings: EngineSettings,
    leases: LeaseSettings | None,
    health: Health,
) -> Engine:
    trims = dict.fromkeys((CRD, MRD), drop_provider_schemas)
    engine = await stack.enter_async_context(Engine(client, settings, trims, leases))
    health.checks.append(lambda: "" if engine.is_healthy else "the Lease's thread has ended")
    return engine
