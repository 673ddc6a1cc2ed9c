"""`xpkg install` and `update`."""

from itertools import count

from sailplane.api.errors import AlreadyExists, NotFound
from sailplane.api.kinds import CONFIGURATION, XRD
from sailplane.api.objects import GVK, Obj, Ref
from sailplane.errors import SailplaneError
from sailplane.formats.addresses import parse_package
from sailplane.formats.images import dns_label
from sailplane.kube.client import Client
from sailplane.packages.owners import owners_of
from sailplane.workflows.objects.overload import Retrier
from sailplane.workflows.objects.wait import Deadline, Display, until_ready

_MANAGER = "sailplane"
_RETRY_SECONDS = 60.0


async def install(
    client: Client, gvk: GVK, name: str | None, spec: Obj, wait: float, display: Display
) -> None:
    name = _name_for(spec["package"], name)
    package = {"apiVersion": gvk.api_version, "kind": gvk.kind, "metadata": {"name": name}, "spec": spec}
    deadline, attempts = Deadline.starting_now(wait or _RETRY_SECONDS), count()

    async def create() -> None:
        is_repeated = next(attempts) > 0
        try:
            await client.create(package, _MANAGER)
        except AlreadyExists:
            # An earlier attempt that timed out may have created it after all.
            if not (is_repeated and spec.items() <= (await client.get(gvk, name))["spec"].items()):
                raise SailplaneError(
                    f"the {gvk.kind} {name} exists. Change its version with `sailplane xpkg update`"
                ) from None

    await Retrier(deadline, display.say)(create)
    display.result(f"{gvk.kind.lower()}/{name} created")
    if wait:
        await until_ready(client, [Ref(gvk, "", name)], deadline, display)
        # A Configuration is healthy a moment before the kinds of its XRDs are served.
        if str(gvk) == str(CONFIGURATION) and (xrds := await _xrds_of(client, name)):
            await until_ready(client, [Ref(gvk, "", name), *xrds], deadline, display)


async def update(client: Client, gvk: GVK, name: str | None, package: str, display: Display) -> None:
    name = _name_for(package, name)
    retry = Retrier(Deadline.starting_now(_RETRY_SECONDS), display.say)
    try:
        await retry(lambda: client.patch(gvk, name, "", {"spec": {"package": package}}, _MANAGER))
    except NotFound:
        raise SailplaneError(
            f"there is no {gvk.kind} {name}. Give its name, or use `sailplane xpkg install`"
        ) from None
    display.result(f"{gvk.kind.lower()}/{name} updated")


async def _xrds_of(client: Client, configuration: str) -> list[Ref]:
    return [
        Ref.of(xrd)
        for xrd in (await client.list(XRD)).items
        for owner in owners_of(xrd)
        if (owner["kind"], owner["name"]) == (CONFIGURATION.kind, configuration)
    ]


def _name_for(package: str, given: str | None) -> str:
    repository = parse_package(package).repository
    return given or dns_label(repository)
