"""Objects for the providers beside AWS."""

import asyncio
import subprocess
import sys
import zipfile
from pathlib import Path

from sailplane.testing import check_contract
from tests.support import objects as k

EXAMPLES = Path(__file__).parents[2] / "examples"
HOME = "crossplane-system"


async def provide(kube, name, package):
    provider = await k.apply(
        kube, k.make("pkg.crossplane.io/v1", "Provider", name, spec={"package": package})
    )
    return await k.condition(kube, provider, "Healthy", timeout=300)


def managed(
    api_version, kind, name, namespace="", /, *, config="", annotations=None, spec=None, **parameters
):
    ref = {"providerConfigRef": {"name": config} | ({"kind": "ClusterProviderConfig"} if namespace else {})}
    spec = {"forProvider": parameters, **(ref if config else {}), **(spec or {})}
    return k.make(api_version, kind, name, namespace, annotations=annotations, spec=spec)


def configured(api_version, name, credentials, kind="ProviderConfig", **spec):
    """A Secret, and the ProviderConfig that reads it."""
    secret = k.make(
        "v1", "Secret", f"{name}-{api_version.partition('.')[0]}", HOME, stringData={"value": credentials}
    )
    ref = {"namespace": HOME, "name": secret["metadata"]["name"], "key": "value"}
    return [
        secret,
        k.make(api_version, kind, name, spec={"credentials": {"source": "Secret", "secretRef": ref}, **spec}),
    ]


async def keeps_contract(*arguments, **options):
    await asyncio.to_thread(check_contract, *arguments, **options)


def install_wheel(example, site, scratch):
    build = [sys.executable, "-m", "hatchling", "build", "--target=wheel", f"--directory={scratch}"]
    subprocess.run(build, cwd=EXAMPLES / example, check=True, capture_output=True)
    with zipfile.ZipFile(next(scratch.glob("*.whl"))) as wheel:
        wheel.extractall(site)
