"""`takeover check`: finds what in a Crossplane cluster would break, or behave differently, under Sailplane."""

from collections import defaultdict
from collections.abc import AsyncIterator, Iterator, Set

import msgspec

from sailplane.api import kinds
from sailplane.api.conditions import SYNCED, find_condition
from sailplane.api.errors import ApiError
from sailplane.api.objects import Obj, Ref, dig, name_of
from sailplane.api.packages import BUILTIN, RUNTIME, asks_for_image, image_of, parent_name
from sailplane.builtin.table import Builtins, builtin_function, was_pulled
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.kube.config import ClusterConfig
from sailplane.managed.lifecycle.create_state import Creation, State
from sailplane.managed.provider import ProviderSettings
from sailplane.packages.switching.losses import Loss, losses
from sailplane.packages.switching.members import package_of, pulled_among
from sailplane.workflows.objects.listing import ObjectLister

_AS_IMAGE = f"To keep the real one, annotate the package {RUNTIME}: image."
_FROM_IMAGE = "It runs from its image, so it goes on writing to its cloud under --read-only."
_SWITCH = f"To switch its family to the built-in provider, annotate it {RUNTIME}: {BUILTIN}."
_NO_SWITCH = "That stands only in the way of a switch to the built-in provider."


class TakeoverFinding(msgspec.Struct, frozen=True):
    about: str
    message: str
    blocks: bool = True


async def check(cluster: ClusterConfig, namespace: str, known_flags: Set[str]) -> list[TakeoverFinding]:
    async with Client(cluster) as client:
        lister = ObjectLister(client)
        deployments = (await client.list(kinds.DEPLOYMENT, namespace, "app=crossplane")).items
        findings = [each for deployment in deployments for each in _flags(deployment, known_flags)]
        findings += [each async for each in _providers(lister)]
        functions = await lister.of_kinds(kinds.FUNCTION)
        findings += _functions(functions, await lister.of_kinds(kinds.COMPOSITION))
        findings += _stores(await lister.of_category("store"))
        findings += _unsettled(await lister.of_category("managed"), await lister.of_category("composite"))
    return sorted(findings, key=lambda each: not each.blocks)


def _flags(deployment: Obj, known: Set[str]) -> Iterator[TakeoverFinding]:
    for argument in deployment["spec"]["template"]["spec"]["containers"][0].get("args") or ():
        flag, _, value = argument.partition("=")
        if flag.startswith("-") and (flag not in known or value in ("true", "false")):
            is_switch = flag in known and value == "true"
            hint = "Give it without its value" if is_switch else "Take it out of the chart's args"
            message = f"Sailplane does not take the flag {argument}. {hint}."
            yield TakeoverFinding(str(Ref.of(deployment)), message)


async def _providers(lister: ObjectLister) -> AsyncIterator[TakeoverFinding]:
    """Check the providers that will be built in, and say what a switch would mean for those that keep their images."""
    builtins = Builtins(ProviderSettings())
    crds = {name_of(crd): crd for crd in await lister.crds()}
    providers, revisions = (
        await lister.of_kinds(kinds.PROVIDER),
        await lister.of_kinds(kinds.PROVIDER_REVISION),
    )
    configs = await lister.of_kinds(kinds.IMAGE_CONFIG)
    held: defaultdict[str, set[str]] = defaultdict(set)
    for revision in revisions:
        held[parent_name(revision)] |= {ref["name"] for ref in dig(revision, "status", "objectRefs") or ()}
    pulled = pulled_among(providers, revisions, configs)
    for provider in providers:
        package, subject = package_of(image_of(provider), configs), str(Ref.of(provider))
        stays = name_of(provider) in pulled
        if package is None or stays or asks_for_image(provider):
            yield TakeoverFinding(
                subject, f"{_FROM_IMAGE} {_SWITCH}" if package and stays else _FROM_IMAGE, False
            )
        if package is None or (asks_for_image(provider) and not stays):
            continue
        own = [crds[name] for name in sorted(held[name_of(provider)] & crds.keys())]
        try:
            found = [each async for each in losses(package, builtins, own, lister.of_crd)]
        except ApiError:
            raise
        except SailplaneError as error:
            found = [Loss(subject, str(error))]
        for each in found:
            advice = f" {_NO_SWITCH if stays else _AS_IMAGE}" if each.blocks else ""
            yield TakeoverFinding(each.about, each.message + advice, each.blocks and not stays)


def _functions(functions: list[Obj], compositions: list[Obj]) -> Iterator[TakeoverFinding]:
    switching = (each for each in functions if not (asks_for_image(each) or was_pulled(image_of(each))))
    builtin = {name_of(each) for each in switching if builtin_function(image_of(each))}
    for function in (each for each in functions if name_of(each) in builtin):
        if dig(function, "spec", "runtimeConfigRef", "name") not in (None, "default"):
            message = f"It is built in, so its runtime configuration will have no effect. {_AS_IMAGE}"
            yield TakeoverFinding(str(Ref.of(function)), message, blocks=False)
    for composition in compositions:
        for step in dig(composition, "spec", "pipeline") or ():
            is_outside = dig(step, "input", "source") in ("FileSystem", "Environment")
            has_settings = dig(step, "input", "spec", "config", "settings")
            if dig(step, "functionRef", "name") in builtin and (is_outside or has_settings):
                message = f'Its step "{step["step"]}" reads from the function\'s pod. Pass --source-dir. {_AS_IMAGE}'
                yield TakeoverFinding(str(Ref.of(composition)), message)


def _stores(configs: list[Obj]) -> Iterator[TakeoverFinding]:
    for config in configs:
        is_vault = dig(config, "spec", "plugin", "configRef", "kind") == "VaultConfig"
        if dig(config, "spec", "type") == "Plugin" and not is_vault:
            message = "Of the plugins for secret stores, only Vault's is supported."
            yield TakeoverFinding(str(Ref.of(config)), message)


def _unsettled(resources: list[Obj], composites: list[Obj]) -> Iterator[TakeoverFinding]:
    for obj in (each for each in resources if Creation.of(each).state is State.PENDING):
        message = "Its create is under way, or broke off. Let Crossplane finish it first."
        yield TakeoverFinding(str(Ref.of(obj)), message)
    for obj in (*resources, *composites):
        if dig(synced := find_condition(obj, SYNCED), "status") == "False":
            message = f"It is not in sync now: {dig(synced, 'message') or dig(synced, 'reason')}"
            yield TakeoverFinding(str(Ref.of(obj)), message, blocks=False)
