"""`sailplane apply` and `sailplane delete`."""

import sys
from collections.abc import Awaitable, Callable, Sequence
from functools import partial
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sailplane.cli.clouds import CloudFlags, cloud_flags, profiles_in
from sailplane.cli.options import Context, Dir, Kubeconfig, SourceDir, duration, run, say

if TYPE_CHECKING:
    from sailplane.kube.client import Client
    from sailplane.kube.config import ClusterConfig
    from sailplane.workflows.objects.wait import Display

Work = Callable[["Client", "Display"], Awaitable[object]]
_FILES = typer.Option(
    "--filename",
    "-f",
    metavar="PATH",
    help="A file or a folder of manifests, or - for standard input. You can repeat this flag.",
)
Files = Annotated[list[str], _FILES]
TrustFiles = Annotated[
    bool,
    typer.Option(
        "--trust-files",
        help="Let the plan run the plugins and functions that the files name, and send credentials where "
        "the files say.",
    ),
]
Timeout = Annotated[float, duration(help="How long to wait before the command fails.")]
Namespace = Annotated[
    str | None,
    typer.Option(
        "--namespace", "-n", help="The namespace for objects that name none. Default: the context's."
    ),
]


@cloud_flags()
def apply(
    files: Annotated[list[str] | None, _FILES] = None,
    plan: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE",
            help="Apply the plan that `plan --out` saved in this file. Then -f only supplies the secret "
            "values, which a plan leaves out.",
            show_default=False,
        ),
    ] = None,
    wait: Annotated[bool, typer.Option("--wait", help="Return once the objects are Ready.")] = False,
    timeout: Timeout = "5m",  # type: ignore[assignment]
    namespace: Namespace = None,
    trust_files: TrustFiles = False,
    *,
    clouds: CloudFlags,
    source_dir: SourceDir = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    folder: Dir = None,
) -> None:
    """Create or update objects, waiting for the kinds that the same files install.

    With --plan, it first plans again, and refuses if the result would differ. The flags that reach a cloud or run the
    files are for that.
    """
    from sailplane.workflows.objects.apply import apply

    if plan is not None:
        if namespace:
            raise typer.BadParameter("a saved plan has its own namespace.", param_hint="'--namespace'")
        work = _with_plan(plan, files or (), clouds, source_dir, trust_files, timeout, wait)
    elif not files:
        raise typer.BadParameter("give the files to apply, or a saved plan.", param_hint="'-f' or '--plan'")
    elif trust_files or clouds or source_dir:
        raise typer.BadParameter("--trust-files, --source-dir and the clouds' profiles need --plan.")
    else:
        work = _with_files(apply, files, namespace, timeout, wait)
    connected(kubeconfig, context, folder, work)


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
    workflow: Callable[..., Awaitable[object]],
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


def _with_plan(
    path: Path,
    files: Sequence[str],
    clouds: CloudFlags,
    source_dir: Path | None,
    trust_files: bool,
    timeout: float,
    wait: bool,
) -> Work:
    from sailplane.workflows.cluster import cloud_access
    from sailplane.workflows.manifests import read_manifests
    from sailplane.workflows.plan.saved.applying import Access, apply_saved, load

    saved, given = load(path), read_manifests(files, say) if files else []

    async def work(client: "Client", display: "Display") -> None:
        access = Access(cloud_access(client.config, profiles_in(clouds)), source_dir, trust_files, say)
        await apply_saved(client, saved, given, access, timeout, wait, display)

    return work


async def _on_cluster(cluster: "ClusterConfig", work: Work) -> None:
    from sailplane.cli.display import progress_display
    from sailplane.kube.client import Client

    with progress_display() as display:
        async with Client(cluster, on_warning=lambda text: say(f"warning: {text}")) as client:
            await work(client, display)
