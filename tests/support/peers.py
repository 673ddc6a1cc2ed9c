"""Upstream's packages, with the programs in SAILPLANE_PEER_BIN."""

from tests.support import objects as k
from tests.support.registry import runtime_of
from tests.support.shared import peer_program, shared_path

_PACKAGES = {
    "provider-nop": ("core", ("v0.4.0", "v0.5.0")),
    "function-dummy": ("core", ("v0.4.1",)),
    "function-patch-and-transform": ("functions", ("v0.9.0",)),
}


async def real_packages(registry, folder, webhooks=True, **provider_spec):
    """Each with its published objects and its real program, under crossplane-contrib."""
    for name, (area, tags) in _PACKAGES.items():
        runtime = runtime_of(peer_program(name), folder)
        objects = k.documents(*sorted(shared_path(f"upstream/{area}/{name}/package").rglob("*.yaml")))
        objects = [each for each in objects if webhooks or "webhooks" not in each]
        for obj in objects:
            if obj["kind"] == "Provider":
                obj["spec"] = provider_spec
        for tag in tags:
            await registry.push(f"crossplane-contrib/{name}:{tag}", *objects, runtime=runtime)
