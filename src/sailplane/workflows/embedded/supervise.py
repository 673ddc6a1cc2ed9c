"""The entry point of the supervisor, the process that `up` starts to run an embedded control plane."""

import asyncio
import sys

from sailplane.local import daemon
from sailplane.local.launch import Launch


async def _install(launch: Launch) -> None:
    import structlog

    from sailplane.kube.config import load_kubeconfig
    from sailplane.workflows.installation.install import InstallOptions, install_into
    from sailplane.workflows.retry import until_answered

    # An API server that is still loading many CRDs lets requests time out.
    cluster, setup = load_kubeconfig(launch.folder.kubeconfig), InstallOptions(launch.namespace)
    await until_answered(lambda: install_into(cluster, setup), structlog.get_logger().warning)


if __name__ == "__main__":
    asyncio.run(daemon.serve(int(sys.argv[1]), _install))
