"""Crossplane itself, from SAILPLANE_PEER_BIN, on a plane that has no controller."""

import json
import re
import shutil
import subprocess
from contextlib import AsyncExitStack, asynccontextmanager

from sailplane import certs
from sailplane.api.certificates import pair_in, value_in
from sailplane.api.conditions import is_true
from sailplane.api.kinds import CONFIGURATION, FUNCTION, FUNCTION_REVISION, PROVIDER, PROVIDER_REVISION
from sailplane.api.objects import SECRET
from sailplane.oci.manifests import Config
from sailplane.packages.runtime.container import Container
from sailplane.packages.runtime.local_process import LocalProcess
from sailplane.workflows.objects.listing import ObjectLister
from tests.support import objects as k
from tests.support.registry import free_port
from tests.support.shared import peer_program, shared_path
from tests.support.waiting import eventually

HOME = "crossplane-system"


class Crossplane:
    """The real programs. Each runs as a package's would, so that its fixed ports end up on loopback."""

    def __init__(self, plane, folder, function, *flags, with_nop=False):
        """`function` is the name of a program, or an image as `Registries.root_file_system` gives it."""
        self.function, self.flags, self.with_nop = function, flags, with_nop
        self.plane, self.folder, self.root = plane, folder, folder / "root"
        core = shared_path("upstream/core/crds-v2.3/cluster")
        for name in ("crds", "webhookconfigurations"):
            shutil.copytree(core / name, self.root / name)
        for name in (
            "crossplane",
            *([function] if isinstance(function, str) else []),
            *["provider-nop"] * with_nop,
        ):
            shutil.copy(peer_program(name), self.root)
            # A program that was built with cgo needs the C library beside it.
            linked = subprocess.run(["ldd", peer_program(name)], capture_output=True, text=True).stdout
            for library in re.findall(r"\s/(\S+) \(0x", linked):
                (self.root / library).parent.mkdir(parents=True, exist_ok=True)
                shutil.copy(f"/{library}", self.root / library)

    async def start(self, *argv, port=0, volumes=None, image=None, **variables):
        files = {"/home": {"kubeconfig": self.plane.kubeconfig.read_bytes()}, **(volumes or {})}
        variables |= {"KUBECONFIG": "/home/kubeconfig", "ENABLE_WEBHOOKS": "false"}
        container = Container("", (), argv, (), 9443, False, None, variables, frozenset(), files)
        name = "-".join(argv[:3]).replace("/", "") or "image"
        return await LocalProcess.start(
            container,
            image or (self.root, Config()),
            port,
            self.folder / name,
            self.folder / "peer.log",
            True,
        )

    @asynccontextmanager
    async def running(self, kube, *objects):
        names = {
            "TLS_CA_SECRET_NAME": "crossplane-root-ca",
            "TLS_CLIENT_SECRET_NAME": "crossplane-tls-client",
        }

        await k.apply(
            kube, k.make("v1", "Namespace", HOME), k.make("v1", "ServiceAccount", "crossplane", HOME)
        )

        async def initialize():
            """Like an init container, it is run again if it was too quick for its own CRDs."""
            init = await self.start("/crossplane", "core", "init", "--activation=*", **names)
            assert "status 0" in (exit_message := await eventually(init.exit_message, 120)), exit_message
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

            flags = ("--package-runtime=External", "--tls-client-certs-dir=/tls", *self.flags)
            await run(
                "/crossplane", "core", "start", "--xpkg-cache-dir=/tmp", *flags, volumes={"/tls": client}
            )
            if isinstance(self.function, str):
                await run(f"/{self.function}", "--tls-certs-dir=/tls", port=port, volumes={"/tls": server})
            else:
                await run(
                    image=self.function, port=port, volumes={"/tls": server}, TLS_SERVER_CERTS_DIR="/tls"
                )
            await k.apply(kube, *objects)

            async def stand_in_for_the_runtime():
                """Crossplane waits for whatever runs its packages to say this."""
                revisions = await ObjectLister(kube).of_kinds(PROVIDER_REVISION, FUNCTION_REVISION)
                for revision in revisions:
                    status = {"tlsServerSecretName": "crossplane-root-ca"}
                    if revision["kind"] == FUNCTION_REVISION.kind:
                        status["endpoint"] = f"dns:///127.0.0.1:{port}"
                    await k.patch(kube, revision, "status", status=status)
                healthy = {each["kind"] for each in revisions if is_true(each, "RevisionHealthy")}
                found = [*revisions, *await ObjectLister(kube).of_kinds(PROVIDER, FUNCTION, CONFIGURATION)]
                assert len(healthy) == 1 + self.with_nop, json.dumps(
                    [k.message(each, "Healthy") or k.message(each, "RevisionHealthy") for each in found]
                )
                return True

            await eventually(stand_in_for_the_runtime, 60, 1)
            if self.with_nop:
                await k.condition(
                    kube,
                    k.make(
                        "apiextensions.k8s.io/v1",
                        "CustomResourceDefinition",
                        "nopresources.nop.crossplane.io",
                    ),
                    "Established",
                )
                await run("/provider-nop", "--poll=2s", volumes={"/tls/server": server})
            yield
