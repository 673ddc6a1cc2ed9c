import asyncio
import json
import shutil
from contextlib import AsyncExitStack, asynccontextmanager

import pytest

from sailplane import certs
from sailplane.api.certificates import pair_in, value_in
from sailplane.api.conditions import is_true
from sailplane.api.kinds import FUNCTION, FUNCTION_REVISION, PROVIDER, PROVIDER_REVISION
from sailplane.api.objects import SECRET, Ref, dig, labels_of
from sailplane.oci.manifests import Config
from sailplane.packages.runtime.container import Container
from sailplane.packages.runtime.process import Running
from sailplane.workflows.census import Census
from tests.composition import widgets
from tests.support import objects as k
from tests.support.aws import last_call, polls, resource, writes_about
from tests.support.peers import real_packages
from tests.support.registry import free_port, image_config, installing
from tests.support.shared import peer_program, shared_path
from tests.support.waiting import eventually

HOME = "crossplane-system"


async def test_an_aws_object_as_upstream_stores_it_is_adopted_with_no_write(aws_plane, kube, unique):
    tags = {
        "crossplane-kind": "vpc.ec2.aws.upbound.io",
        "crossplane-name": unique,
        "crossplane-providerconfig": "default",
    }
    specification = [
        {"ResourceType": "vpc", "Tags": [{"Key": key, "Value": value} for key, value in tags.items()]}
    ]
    vpc = aws_plane.aws("ec2").create_vpc(CidrBlock="10.77.0.0/16", TagSpecifications=specification)["Vpc"][
        "VpcId"
    ]
    notes = {
        f"crossplane.io/external-create-{each}": "2025-01-01T00:00:00Z" for each in ("pending", "succeeded")
    }
    notes |= {
        "crossplane.io/external-name": vpc,
        "upjet.crossplane.io/provider-meta": '{"schema_version":"1"}',
    }
    obj = resource(
        "VPC.ec2",
        unique,
        annotations=notes,
        cidrBlock="10.77.0.0/16",
        instanceTenancy="default",
        enableDnsSupport=True,
        tags=tags,
    )
    obj["metadata"]["finalizers"] = ["finalizer.managedresource.crossplane.io"]
    start = last_call(aws_plane)
    await k.ready(kube, await kube.create(obj, "provider"))
    await polls(aws_plane, 1, vpc)
    assert not writes_about(aws_plane.aws_calls(start), vpc, "10.77.0.0")
    await k.delete(kube, obj)


class Crossplane:
    """The real programs. Each runs as a package's would, so that its fixed ports end up on loopback."""

    def __init__(self, plane, folder):
        self.plane, self.folder, self.root = plane, folder, folder / "root"
        core = shared_path("upstream/core/crds-v2.3/cluster")
        for name in ("crds", "webhookconfigurations"):
            shutil.copytree(core / name, self.root / name)
        for name in ("crossplane", "provider-nop", "function-patch-and-transform"):
            shutil.copy(peer_program(name), self.root)

    async def start(self, *argv, port=0, volumes=None, **variables):
        files = {"/home": {"kubeconfig": self.plane.kubeconfig.read_bytes()}, **(volumes or {})}
        variables |= {"KUBECONFIG": "/home/kubeconfig", "ENABLE_WEBHOOKS": "false"}
        container = Container("", (), argv, (), 9443, False, None, variables, frozenset(), files)
        name = "-".join(argv[:3]).replace("/", "")
        return await Running.start(
            container, (self.root, Config()), port, self.folder / name, self.folder / "peer.log", True
        )

    @asynccontextmanager
    async def running(self, kube, *objects):
        names = {
            "TLS_CA_SECRET_NAME": "crossplane-root-ca",
            "TLS_CLIENT_SECRET_NAME": "crossplane-tls-client",
        }

        async def initialize():
            """Like an init container, it is run again if it was too quick for its own CRDs."""
            init = await self.start("/crossplane", "core", "init", "--activation=*", **names)
            assert "status 0" in (ending := await eventually(init.ending, 120)), ending
            return True

        await eventually(initialize, 60, 2)
        secret = await kube.get(SECRET, "crossplane-tls-client", HOME)
        client = {key: value_in(secret, key) for key in secret["data"]}
        authority = pair_in(await kube.get(SECRET, "crossplane-root-ca", HOME))
        pair, port = certs.issue(authority, "function", hosts=certs.LOOPBACK), free_port()
        server = {"tls.crt": pair.cert_pem, "tls.key": pair.key_pem, "ca.crt": authority.cert_pem}
        async with AsyncExitStack() as stack:

            async def run(*argv, **options):
                stack.push_async_callback((await self.start(*argv, **options)).stop)

            flags = ("--package-runtime=External", "--tls-client-certs-dir=/tls", "--poll-interval=5s")
            await run(
                "/crossplane", "core", "start", "--xpkg-cache-dir=/tmp", *flags, volumes={"/tls": client}
            )
            await run(
                "/function-patch-and-transform", "--tls-certs-dir=/tls", port=port, volumes={"/tls": server}
            )
            await k.apply(kube, *objects)

            async def stand_in_for_the_runtime():
                """Crossplane waits for whatever runs its packages to say this."""
                revisions = await Census(kube).of_kinds(PROVIDER_REVISION, FUNCTION_REVISION)
                for revision in revisions:
                    status = {"tlsServerSecretName": "crossplane-root-ca"}
                    if revision["kind"] == FUNCTION_REVISION.kind:
                        status["endpoint"] = f"dns:///127.0.0.1:{port}"
                    await k.patch(kube, revision, "status", status=status)
                healthy = {each["kind"] for each in revisions if is_true(each, "RevisionHealthy")}
                found = [*revisions, *await Census(kube).of_kinds(PROVIDER, FUNCTION)]
                assert len(healthy) == 2, json.dumps(
                    [k.message(each, "Healthy") or k.message(each, "RevisionHealthy") for each in found]
                )
                return True

            await eventually(stand_in_for_the_runtime, 60, 1)
            await k.condition(
                kube,
                k.make(
                    "apiextensions.k8s.io/v1", "CustomResourceDefinition", "nopresources.nop.crossplane.io"
                ),
                "Established",
            )
            await run("/provider-nop", "--poll=2s", volumes={"/tls/server": server})
            yield


async def identities(kube):
    census = Census(kube)
    found = [
        obj for category in ("claim", "composite", "managed") for obj in await census.of_category(category)
    ]
    return {
        Ref.of(obj): (obj["metadata"]["uid"], obj["kind"] == "NopResource" and k.external_name(obj))
        for obj in found
    }


@pytest.mark.peer
@pytest.mark.timeout(1200)
async def test_a_cluster_is_taken_over_and_handed_back(own_plane, registry, tmp_path):
    plane, peer = own_plane, Crossplane(own_plane, tmp_path)
    await real_packages(registry, tmp_path, webhooks=False)
    part = {
        "name": "part",
        "base": {
            "apiVersion": "nop.crossplane.io/v1alpha1",
            "kind": "NopResource",
            "spec": {
                "forProvider": {
                    "conditionAfter": [{"conditionType": "Ready", "conditionStatus": "True", "time": "0s"}]
                }
            },
        },
        "patches": [{"fromFieldPath": "spec.note", "toFieldPath": "metadata.labels.note"}],
    }
    given = {"apiVersion": "pt.fn.crossplane.io/v1beta1", "kind": "Resources", "resources": [part]}
    platform = [
        image_config("mirror", "xpkg.crossplane.io", rewriteImage={"prefix": registry.host}),
        installing("Provider", "nop", "xpkg.crossplane.io/crossplane-contrib/provider-nop:v0.4.0"),
        installing(
            "Function", "f", "xpkg.crossplane.io/crossplane-contrib/function-patch-and-transform:v0.9.0"
        ),
        widgets.definition(claimNames={"kind": "Gadget", "plural": "gadgets"}),
        widgets.composition(pipeline=[{"step": "a", "functionRef": {"name": "f"}, "input": given}]),
    ]
    del platform[3]["spec"]["scope"]

    async def edit(kube, note):
        for number in range(3):
            await k.apply(
                kube, k.make(f"{widgets.GROUP}/v1", "Gadget", f"g{number}", "default", spec={"note": note})
            )

    async def shows(kube, note):
        notes = [labels_of(each).get("note") for each in await Census(kube).of_category("managed")]
        assert notes == [note] * 3, [
            k.message(each, "Synced") for each in await Census(kube).of_category("composite")
        ]
        return True

    async def follows(kube, note):
        await edit(kube, note)
        await eventually(lambda: shows(kube, note), 90, 2)
        await asyncio.gather(*(k.ready(kube, ref) for ref in await identities(kube)))
        for package in platform[1:3]:
            current = (await k.holds(kube, package, lambda live: dig(live, "status", "currentRevision")))[
                "status"
            ]["currentRevision"]
            await k.condition(
                kube, k.make(package["apiVersion"], f"{package['kind']}Revision", current), "RevisionHealthy"
            )
        return await identities(kube)

    def restart(*flags):
        plane.sailplane("down", check=False)
        plane.sailplane("up", "--detach", *flags)

    restart("--no-controller")
    plane.kubectl("create", "namespace", HOME)
    plane.kubectl("create", "serviceaccount", "-n", HOME, "crossplane")
    async with plane.client() as kube, peer.running(kube, *platform):
        before = await follows(kube, "theirs")
        assert json.loads(plane.sailplane("takeover", "check", "-o", "json").stdout) == {"findings": []}

    restart("--read-only")
    async with plane.client() as kube:
        await edit(kube, "withheld")
        for ref in (ref for ref in before if ref.gvk.kind == "Widget"):
            await k.condition(kube, ref, "Synced", "False", "(metadata.labels.note).", timeout=60)
        assert await shows(kube, "theirs")
    restart()
    async with plane.client() as kube:
        assert await follows(kube, "ours") == before

    restart("--no-controller")
    plane.sailplane("takeover", "release")
    async with plane.client() as kube, peer.running(kube):
        assert await follows(kube, "theirs-again") == before
