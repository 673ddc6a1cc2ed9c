"""`sailplane apply` and `sailplane delete`."""

import sys
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sailplane.cli.options import Context, Dir, Kubeconfig, duration, run, say

if TYPE_CHECKING:
    from sailplane.kube.client import Client
    from sailplane.kube.config import ClusterConfig
    from sailplane.workflows.objects.wait import Display

Work = Callable[["Client", "Display"], Awaitable[None]]
Files = Annotated[
    list[str], typer.Option("--filename", "-f", metavar="PATH", help="A file, a folder or -. It repeats.")
]
Timeout = Annotated[float, duration(help="How long to wait.")]
Namespace = Annotated[
    str | None,
    typer.Option("--namespace", "-n", help="For objects that name none. Default: the context's."),
]


def apply(
    files: Files,
    wait: Annotated[bool, typer.Option("--wait", help="Return once the objects are Ready.")] = False,
    timeout: Timeout = "5m",  # type: ignore[assignment]
    namespace: Namespace = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    folder: Dir = None,
) -> None:
    """Create or update objects, waiting for the kinds that the same files install."""
    from sailplane.workflows.objects.apply import apply

    connected(kubeconfig, context, folder, _with_files(apply, files, namespace, timeout, wait))


def delete(
    files: Files,
    wait: Annotated[bool, typer.Option("--wait", help="Return once the objects have gone.")] = False,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Also delete data that the files do not name, without asking.")
    ] = False,
    timeout: Timeout = "5m",  # type: ignore[assignment]
    namespace: Namespace = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    folder: Dir = None,
) -> None:
    """Delete objects: resources first, then the credentials and providers that they need."""
    from sailplane.workflows.objects.delete import delete

    def agrees() -> bool:
        if yes or not sys.stdin.isatty():
            return yes
        say("Type yes to delete these too.")
        return sys.stdin.readline().strip() == "yes"

    work = _with_files(partial(delete, agrees=agrees), files, namespace, timeout, wait)
    connected(kubeconfig, context, folder, work)


def applier(files: Sequence[str], timeout: float, *, wait: bool) -> Callable[[Path], Awaitable[None]]:
    """Return a function that applies `files`, for `up`. The files are read now, so a bad one fails before startup."""
    from sailplane.kube.config import load_kubeconfig
    from sailplane.workflows.objects.apply import apply

    work = _with_files(apply, files, None, timeout, wait)
    return lambda kubeconfig: _on_cluster(load_kubeconfig(kubeconfig), work)


def connected(kubeconfig: Path | None, context: str | None, folder: Path | None, work: Work) -> None:
    """Choose the cluster for a command that writes, print which one it is, and run `work` with a client for it."""

    from sailplane.workflows.cluster import cluster_to_change

    cluster = cluster_to_change(kubeconfig, context, folder)
    say(f"Using {cluster.origin}.")
    run(_on_cluster(cluster, work))


def _with_files(
    workflow: Callable[..., Awaitable[None]],
    files: Sequence[str],
    namespace: str | None,
    timeout: float,
    wait: bool,
) -> Work:
    from sailplane.workflows.manifests import read_manifests

    manifests = read_manifests(files, say)
    return lambda client, display: workflow(
        client, manifests, namespace or client.config.namespace, timeout, wait, display
    )


async def _on_cluster(cluster: "ClusterConfig", work: Work) -> None:
    from sailplane.cli.display import progress_display
    from sailplane.kube.client import Client

    with progress_display() as display:
        async with Client(cluster, on_warning=lambda text: say(f"warning: {text}")) as client:
            await work(client, display)
