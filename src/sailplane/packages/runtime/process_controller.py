"""The controller that runs packages' Deployments as processes, where there are no nodes."""

import asyncio
from dataclasses import dataclass, replace
from urllib.parse import urlsplit

from sailplane import clock
from sailplane.api.certificates import value_in
from sailplane.api.conditions import find_condition
from sailplane.api.errors import ApiError
from sailplane.api.kinds import DEPLOYMENT, SERVICE_ACCOUNT
from sailplane.api.objects import SECRET, Key, Obj, controller_reference, dig, is_deleting, name_of, uid_of
from sailplane.api.packages import REVISION_LABEL
from sailplane.api.writes import Apply, SetStatus
from sailplane.engine.contract import DONE, ReconcileContext, Result
from sailplane.engine.runner import backoff
from sailplane.errors import SailplaneError
from sailplane.kube.config import SERVICE_ACCOUNT_FOLDER
from sailplane.local.logfiles import package_log
from sailplane.local.ports import choose_ports
from sailplane.packages.pull import Puller
from sailplane.packages.runtime.configs import account_name
from sailplane.packages.runtime.container import Container, read_container
from sailplane.packages.runtime.local_process import LocalProcess, require_linux
from sailplane.packages.runtime.pods import STARTING
from sailplane.packages.settings import PackageSettings

_MANAGER = "sailplane-processes"


class Ports:
    """A loopback port for each revision, for as long as the controller runs."""

    def __init__(self) -> None:
        self._given: dict[str, int] = {}

    def of(self, revision: str) -> int:
        if revision not in self._given:
            self._given |= choose_ports([revision], self._given, {})
        return self._given[revision]


@dataclass(slots=True)
class _Run:
    container: Container
    running: LocalProcess | None = None
    since: float = 0
    """When the process last started or exited."""
    failures: int = 0
    cause: str = STARTING


class ProcessReconciler:
    def __init__(self, puller: Puller, ports: Ports, server: str, settings: PackageSettings) -> None:
        self._puller = puller
        self._ports = ports
        self._server = urlsplit(server)
        self._namespace = settings.namespace
        self._settings = settings.processes
        self._runs: dict[Key, _Run] = {}

    async def close(self) -> None:
        await asyncio.gather(*map(self._stop, list(self._runs)))

    async def reconcile(self, key: Key, ctx: ReconcileContext) -> Result:
        is_ours = ctx.leads and key.namespace == self._namespace
        deployment = await ctx.get(DEPLOYMENT, key.name, key.namespace) if is_ours else None
        if deployment is None or is_deleting(deployment) or REVISION_LABEL not in _labels(deployment):
            await self._stop(key)
            return DONE
        if deployment["spec"]["replicas"] == 0:
            await self._stop(key)
            await _report(deployment, "", 0, ctx)
            return DONE
        try:
            problem = await self._sync(key, deployment, ctx)
        except ApiError:
            raise
        # No requeue: a missing Secret or the like is watched, since it was read.
        except SailplaneError as error:
            await _report(deployment, f"It cannot start: {error}.", 0, ctx)
            return DONE
        await _report(deployment, problem, 0 if problem else 1, ctx)
        return Result(requeue_after=self._settings.starting_poll if problem else self._settings.running_poll)

    async def _sync(self, key: Key, deployment: Obj, ctx: ReconcileContext) -> str:
        """Start, restart or check the process. Returns why it is not available, or ""."""
        require_linux()
        container = await self._with_account(await read_container(deployment, ctx), deployment, ctx)
        if container is None:
            return STARTING
        if key in self._runs and self._runs[key].container != container:
            await self._stop(key)
        run = self._runs.setdefault(key, _Run(container))
        settings, now = self._settings, asyncio.get_running_loop().time
        if run.running and (exit_message := await run.running.exit_message()):
            was_stable = now() - run.since > settings.longest_grace
            run.failures = 1 if was_stable else run.failures + 1
            run.running, run.since, run.cause = None, now(), exit_message
        if run.running is None:
            delay = (
                backoff(run.failures, settings.starting_poll, settings.longest_grace) if run.failures else 0
            )
            if now() - run.since >= delay:
                await self._start(run, deployment, ctx)
            return run.cause
        grace = backoff(run.failures + 1, settings.first_grace, settings.longest_grace)
        has_lasted = now() - run.since >= grace
        if run.running.listens():
            return "" if has_lasted or not run.failures else run.cause
        return "" if has_lasted and not container.must_listen else run.cause

    async def _start(self, run: _Run, deployment: Obj, ctx: ReconcileContext) -> None:
        container, labels, registries = run.container, _labels(deployment), self._puller.registries
        package = labels.get("pkg.crossplane.io/provider") or labels.get("pkg.crossplane.io/function", "")
        folder = self._settings.folder
        try:
            image = self._puller.qualified(container.image)
            logins = await self._puller.logins(image, container.pull_secrets, ctx)
            async with ctx.long_call():
                digest = await registries.digest(image, logins)
                unpacked = await registries.root_file_system(image.at(digest), logins)
            port, offline = self._ports.of(labels[REVISION_LABEL]), self._settings.is_offline
            files, log = folder / "files" / name_of(deployment), package_log(folder, package)
            run.running = await LocalProcess.start(container, unpacked, port, files, log, offline)
        except (SailplaneError, OSError) as error:
            run.cause, run.failures = f"It cannot start: {error}.", run.failures + 1
        run.since = asyncio.get_running_loop().time()

    async def _with_account(
        self, container: Container, deployment: Obj, ctx: ReconcileContext
    ) -> Container | None:
        """The container with its account's token and the API server's address; None until the token is issued."""
        name = account_name(deployment) or "default"
        account = await ctx.get(SERVICE_ACCOUNT, name, self._namespace)
        if account is None:
            raise SailplaneError(f"the ServiceAccount {self._namespace}/{name} does not exist")
        metadata: Obj = {
            "name": f"{name_of(deployment)}-token-{uid_of(account)[:8]}",
            "namespace": self._namespace,
            "annotations": {"kubernetes.io/service-account.name": name},
            "ownerReferences": [controller_reference(deployment)],
        }
        secret = await ctx.get(SECRET, metadata["name"], self._namespace)
        if secret is None:
            wanted = {"apiVersion": "v1", "kind": SECRET.kind, "type": "kubernetes.io/service-account-token"}
            await ctx.perform(Apply(wanted | {"metadata": metadata}, _MANAGER))
        if not value_in(secret, "token"):
            return None
        files = {key: value_in(secret, key) for key in ("token", "ca.crt", "namespace")}
        server = {
            "KUBERNETES_SERVICE_HOST": self._server.hostname or "",
            "KUBERNETES_SERVICE_PORT": str(self._server.port or 443),
        }
        return replace(
            container,
            variables=server | container.variables | self._settings.environment,
            volumes=container.volumes | {str(SERVICE_ACCOUNT_FOLDER): files},
        )

    async def _stop(self, key: Key) -> None:
        if (run := self._runs.pop(key, None)) and run.running:
            await run.running.stop()


def _labels(deployment: Obj) -> dict[str, str]:
    return dig(deployment, "spec", "selector", "matchLabels") or {}


async def _report(deployment: Obj, problem: str, ready: int, ctx: ReconcileContext) -> None:
    state, before = str(not problem), find_condition(deployment, "Available") or {}
    since = before["lastTransitionTime"] if before.get("status") == state else clock.timestamp(clock.now())
    condition = {
        "type": "Available",
        "status": state,
        "reason": "MinimumReplicasUnavailable" if problem else "MinimumReplicasAvailable",
        "lastTransitionTime": since,
        "lastUpdateTime": since,
    }
    counters = ("replicas", "updatedReplicas", "readyReplicas", "availableReplicas")
    counts = dict.fromkeys(counters, ready) if ready else {}
    status = {
        "observedGeneration": deployment["metadata"]["generation"],
        "conditions": [condition | ({"message": problem} if problem else {})],
    }
    await ctx.perform(SetStatus(deployment, status | counts, _MANAGER))
