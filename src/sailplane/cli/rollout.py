"""`sailplane rollout`: the rollouts of Compositions' revisions."""

from collections.abc import Awaitable, Callable
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sailplane.cli.options import Context, Dir, Format, Kubeconfig, Output, as_json, duration, run, say, show

if TYPE_CHECKING:
    from sailplane.kube.client import Client

rollout = typer.Typer(help="Follow, approve or undo the rollout of a Composition.", no_args_is_help=True)

Composition = Annotated[str, typer.Argument(metavar="COMPOSITION", help="The Composition's name.")]
Revision = Annotated[
    int | None,
    typer.Option(
        min=1, help="The number of the Composition's revision. Default: the latest.", show_default=False
    ),
]


@rollout.command()
def status(
    composition: Annotated[
        str,
        typer.Argument(metavar="[COMPOSITION]", help="The Composition's name. Default: every Composition."),
    ] = "",
    revision: Revision = None,
    wait: Annotated[
        bool, typer.Option("--wait", help="Wait until the rollout has ended, has halted or needs approval.")
    ] = False,
    timeout: Annotated[float, duration(help="How long --wait may wait.")] = "1h",  # type: ignore[assignment]
    output: Output = Format.TEXT,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    folder: Dir = None,
) -> None:
    """Show how far a rollout is, and the plan that waits for approval. It exits with 1 if one has halted."""
    from sailplane.kube.client import Client
    from sailplane.workflows.cluster import choose_cluster
    from sailplane.workflows.objects.wait import Deadline
    from sailplane.workflows.rollouts import status as reading
    from sailplane.workflows.rollouts.waiting import until_at_rest

    if not composition and (wait or revision):
        raise typer.BadParameter("name a Composition for --wait or --revision")
    cluster = choose_cluster(kubeconfig, context, folder)

    async def work() -> list[reading.Report]:
        async with Client(cluster, on_warning=lambda _: None) as client:
            if not composition:
                return await reading.all_reports(client)
            if wait:
                return [
                    await until_at_rest(client, composition, revision, Deadline.starting_now(timeout), say)
                ]
            stored = await reading.read_history(client, composition)
            if revision:
                return [reading.report_of(reading.find_revision(stored, revision), stored)]
            return reading.reports_of(stored)

    reports = run(work())
    if output is Format.JSON:
        typer.echo(as_json({"rollouts": reports}))
    else:
        texts = ("\n".join(reading.lines(each, with_plan=bool(composition))) for each in reports)
        show("\n\n".join(texts) or "No Composition has had a rollout.")
    raise typer.Exit(int(any(each.rollout.phase == "Halted" for each in reports)))


@rollout.command()
def approve(
    composition: Composition,
    revision: Revision = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    folder: Dir = None,
) -> None:
    """Let a rollout that waits for approval begin, or one that has halted try again."""
    from sailplane.workflows.rollouts import actions

    _act(lambda client: actions.approve(client, composition, revision), kubeconfig, context, folder)


@rollout.command()
def undo(
    composition: Composition,
    revision: Revision = None,
    yes: Annotated[
        bool, typer.Option("--yes", "-y", help="Undo the rollout even if it is complete.")
    ] = False,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    folder: Dir = None,
) -> None:
    """Send the XRs back to the last good revision. The Composition stays as it is, and no data is deleted."""
    from sailplane.workflows.rollouts import actions

    _act(
        lambda client: actions.undo(client, composition, revision, even_if_complete=yes),
        kubeconfig,
        context,
        folder,
    )


def _act(
    action: Callable[["Client"], Awaitable[str]],
    kubeconfig: Path | None,
    context: str | None,
    folder: Path | None,
) -> None:
    from sailplane.kube.client import Client
    from sailplane.workflows.cluster import cluster_to_change

    cluster = cluster_to_change(kubeconfig, context, folder)

    async def work() -> str:
        async with Client(cluster, on_warning=lambda _: None) as client:
            return await action(client)

    show(run(work()))
