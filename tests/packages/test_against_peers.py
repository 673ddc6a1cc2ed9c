"""The real provider-nop and functions, Crossplane's conformance suite, and its command line."""

import asyncio
import json
import re
import subprocess
from contextlib import suppress
from functools import partial

import pytest

from sailplane.api.errors import ApiError
from sailplane.formats.yaml import dump
from tests.packages.lab import Lab
from tests.support import objects as k
from tests.support.peers import real_packages
from tests.support.registry import image_config, installing, meta
from tests.support.shared import peer_program, shared_path
from tests.support.waiting import eventually

pytestmark = pytest.mark.peer


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("flags", [(), ("--no-builtins",)], ids=["built-in", "pulled"])
async def test_conformance(own_plane, registry, tmp_path, flags):
    """`conformance` is the suite's test binary, changed only so that it ignores descriptions in CRDs."""
    suite = peer_program("conformance")
    await real_packages(registry, tmp_path)
    root = shared_path("upstream/core/conformance-testdata/testdata/configuration")
    own_plane.sailplane("xpkg", "build", "-f", root, "-o", tmp_path / "it.xpkg")
    own_plane.sailplane(
        "xpkg",
        "push",
        "-f",
        tmp_path / "it.xpkg",
        f"{registry.host}/crossplane/conformance-testdata-configuration",
    )
    own_plane.up(*flags)
    rewrite = {"rewriteImage": {"prefix": registry.host}}
    own_plane.apply(
        [image_config(host, host, **rewrite) for host in ("xpkg.crossplane.io", "index.docker.io")]
    )
    done = subprocess.run([suite, "-test.v"], env=own_plane.environment, capture_output=True, text=True)
    assert len(re.findall(r"^--- PASS", done.stdout, re.MULTILINE)) == 17, done.stdout + done.stderr


async def test_each_command_line_installs_what_the_other_built(plane, kube, registry, unique, tmp_path):
    lab = Lab(kube, registry, unique)

    def theirs(*arguments):
        subprocess.run([peer_program("crank"), *arguments], env=plane.environment, cwd=tmp_path, check=True)

    for name, builder, installer in (("a", theirs, plane.sailplane), ("b", plane.sailplane, theirs)):
        (root := tmp_path / name).mkdir()
        composition = lab.composition(name)
        del composition["spec"]["unknownField"]
        (root / "crossplane.yaml").write_text(dump(meta("Configuration")))
        (root / "composition.yaml").write_text(dump(composition))
        builder("xpkg", "build", "-f", root, "-o", file := tmp_path / f"{name}.xpkg")
        installer("xpkg", "push", "-f", file, image := f"{lab.source(name)}:v1")
        installer("xpkg", "install", "configuration", image, "--wait=2m")
        await k.read(kube, composition)


@pytest.mark.timeout(900)
async def test_real_programs_wait_for_activation_and_outlast_a_kill(own_plane, registry, tmp_path):
    await real_packages(registry, tmp_path, capabilities=["safe-start"])
    own_plane.up()
    own_plane.kubectl("delete", "managedresourceactivationpolicy", "default")
    images = {
        name: f"{registry.host}/crossplane-contrib/{name}"
        for name in ("provider-nop:v0.4.0", "function-dummy:v0.4.1")
    }
    provider, function = (
        installing(name.partition("-")[0].title(), name.partition(":")[0], image)
        for name, image in images.items()
    )
    ready = {"conditionAfter": [{"conditionType": "Ready", "conditionStatus": "True", "time": "0s"}]}
    async with own_plane.client() as kube:
        await k.apply(kube, provider, function)
        await k.condition(kube, provider, "Healthy", containing="the first of its managed kinds")
        assert (
            json.loads(own_plane.kubectl("get", "deploy", "-A", "-ojson").stdout)["items"][1]["spec"][
                "replicas"
            ]
            == 0
        )
    for name in ("before", "after"):
        nop = k.make("nop.crossplane.io/v1alpha1", "NopResource", name, spec={"forProvider": ready})
        operation = {
            "mode": "Pipeline",
            "pipeline": [{"step": "a", "functionRef": {"name": "function-dummy"}, "input": _EMPTY}],
        }
        async with own_plane.client() as kube:
            await k.patch(
                kube,
                k.make(
                    "apiextensions.crossplane.io/v1alpha1",
                    "ManagedResourceDefinition",
                    "nopresources.nop.crossplane.io",
                ),
                spec={"state": "Active"},
            )
            await k.ready(kube, await eventually(partial(_once_its_webhook_answers, kube, nop)))
            done = await k.apply(
                kube, k.make("ops.crossplane.io/v1alpha1", "Operation", name, spec=operation)
            )
            await k.condition(kube, done, "Succeeded")
        if name == "before":
            await asyncio.to_thread(own_plane.kill)
            own_plane.up()


_EMPTY = {"apiVersion": "dummy.fn.crossplane.io/v1beta1", "kind": "Response", "response": {}}


async def _once_its_webhook_answers(kube, obj):
    with suppress(ApiError):
        return await kube.apply(obj, "test")
