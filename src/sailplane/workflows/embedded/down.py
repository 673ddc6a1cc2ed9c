"""`sailplane down`: stop the embedded control plane, and keep its objects."""

import asyncio
from collections.abc import Callable

from sailplane.api.activation import has_category
from sailplane.api.objects import Ref
from sailplane.builtin.table import family_of_group
from sailplane.errors import SailplaneError
from sailplane.kube.client import Client
from sailplane.kube.config import load_kubeconfig
from sailplane.local.state import Folder
from sailplane.managed.annotations import external_name_of
from sailplane.managed.lifecycle.resource import ManagedResource

_LISTING_TIMEOUT = 20.0
# The resources of these Terraform providers, such as a random password, exist only in their objects.
_STATE_ONLY = ("random.tf.", "tls.tf.", "time.tf.", "null.tf.")


async def down(folder: Folder, say: Callable[[str], None]) -> None:
    if not folder.is_running():
        say(f"No control plane is running in {folder.path}.")
        return
    state = folder.read_state()
    remaining = (
        await _remaining(folder, state.emulated) if state and (state.real or not state.emulate) else []
    )
    folder.ask_to_stop()
    await folder.until_stopped()
    say(f"Stopped. The objects are kept in {folder.path} for the next `sailplane up`.")
    if remaining is None:
        say("Their cloud resources, if any, still exist; they could not be listed.")
    elif remaining:
        heading = "These cloud resources still exist, and nothing looks after them until then:"
        say("\n  ".join([heading, *remaining]))


def outlives_control_plane(group: str, emulated: list[str]) -> bool:
    """Whether the managed resources of an API group stand for something that exists while the control plane is down."""
    family = family_of_group(group)
    if family is None:
        return not group.startswith(_STATE_ONLY)
    return family.name != "nop" and family.cloud not in emulated


async def _remaining(folder: Folder, emulated: list[str]) -> list[str] | None:
    try:
        async with asyncio.timeout(_LISTING_TIMEOUT), Client(load_kubeconfig(folder.kubeconfig)) as client:
            # Discovery lists the preferred version first, so in reverse order that version wins.
            kinds = {
                str(r.gvk): r.gvk
                for r in reversed(await client.resources())
                if has_category(r, "managed") and outlives_control_plane(r.gvk.group, emulated)
            }
            listings = await asyncio.gather(*map(client.list, kinds.values()))
    except (SailplaneError, TimeoutError):
        return None
    objects = [
        obj for listing in listings for obj in listing.items if ManagedResource.of(obj).may_hold_resource
    ]
    return sorted(f"{Ref.of(obj)} ({external_name_of(obj) or 'its create broke off'})" for obj in objects)
