"""The process that `up` leaves in charge of an embedded control plane."""

import asyncio
import sys

from sailplane.local import daemon
from sailplane.local.launch import Launch


async def _install(launch: Launch) -> None:
    from sailplane.kube.config import load_kubeconfig
    from sailplane.workflows.install import Setup, install_into

    await install_into(load_kubeconfig(launch.folder.kubeconfig), Setup(launch.namespace))


if __name__ == "__main__":
    asyncio.run(daemon.serve(int(sys.argv[1]), _install))
