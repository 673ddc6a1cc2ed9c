"""Upstream's packages, with the programs in SAILPLANE_PEER_BIN."""

import re
import subprocess
import sys
from pathlib import Path

from sailplane.oci import building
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
        runtime = base_image(peer_program(name), folder)
        objects = k.documents(*sorted(shared_path(f"upstream/{area}/{name}/package").rglob("*.yaml")))
        objects = [each for each in objects if webhooks or "webhooks" not in each]
        for obj in objects:
            if obj["kind"] == "Provider":
                obj["spec"] = provider_spec
        for tag in tags:
            await registry.push(f"crossplane-contrib/{name}:{tag}", *objects, runtime=runtime)


def base_image(program, scratch):
    """An image of a program, with the C libraries that KCL's engine and a build with cgo load."""
    image = runtime_of(program, scratch)
    libc = Path(
        re.search(r"/\S+/libc\.so\S*", subprocess.check_output(["ldd", sys.executable], text=True))[0]
    )
    for name in ("libc.so.6", "libm.so.6", "libdl.so.2", "libpthread.so.0", "librt.so.1", "libgcc_s.so.1"):
        path = libc.with_name(name)
        image = image.with_layer(building.layer_with(str(path), path.read_bytes(), scratch / name, 0o755))
    return image
