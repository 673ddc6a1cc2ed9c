"""`sailplane plan`: a preview of what applying files would change."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated, Any

import typer

from sailplane.cli.clouds import CloudFlags, cloud_flags, profiles_in
from sailplane.cli.manifests import Namespace, TrustFiles
from sailplane.cli.options import Context, Dir, FilesCommand, Kubeconfig, SourceDir, as_json, print_lines, say
from sailplane.errors import SailplaneError

FAILED_ON = 3


class PlanFormat(StrEnum):
    TEXT = "text"
    JSON = "json"
    MARKDOWN = "markdown"


class PlanCommand(FilesCommand):
    def parse_args(self, ctx: Any, args: list[str]) -> list[str]:
        """Make a usage error exit with 1 under --detailed-exitcode, where the usual 2 means that there are changes."""
        is_detailed = "--detailed-exitcode" in args
        try:
            return super().parse_args(ctx, args)
        except Exception as error:  # Typer does not export the class of usage errors.
            if is_detailed and getattr(error, "exit_code", None) == 2:
                error.exit_code = 1  # type: ignore[attr-defined]
            raise


def _kinds_of_change(text: str) -> str:
    from sailplane.workflows.plan.fail_on import KINDS

    kinds = [each.strip() for each in text.split(",")]
    if unknown := [each for each in kinds if each not in KINDS]:
        raise typer.BadParameter(f"{unknown[0]!r} is not one of {', '.join(KINDS)}.")
    return ",".join(kinds)


@cloud_flags()
def plan(
    files: Annotated[
        list[str] | None,
        typer.Option(
            "--filename",
            "-f",
            metavar="PATH",
            help="A file, a folder or a project to plan, or - for standard input. You can repeat this flag. "
            "Default: the project of the current folder.",
        ),
    ] = None,
    delete: Annotated[
        bool, typer.Option("--delete", help="Plan the deletion of the files' objects.")
    ] = False,
    output: Annotated[
        PlanFormat, typer.Option("--output", "-o", help="The format of the output.")
    ] = PlanFormat.TEXT,
    full: Annotated[
        bool, typer.Option("--full", help="Show every object on its own, and shorten nothing.")
    ] = False,
    detailed_exitcode: Annotated[
        bool, typer.Option("--detailed-exitcode", help="Exit with 2 if anything would change.")
    ] = False,
    fail_on: Annotated[
        list[str] | None,
        typer.Option(
            metavar="KINDS",
            parser=_kinds_of_change,
            help=f"Exit with {FAILED_ON} if the plan has one of these kinds of change, with commas between: "
            "delete, replace, blocked or orphan.",
        ),
    ] = None,
    out: Annotated[
        Path | None,
        typer.Option(
            metavar="FILE", help="Save the plan in this file, for `apply --plan`.", show_default=False
        ),
    ] = None,
    refresh: Annotated[bool, typer.Option(help="Read the cloud, and not only the stored state.")] = True,
    trust_files: TrustFiles = False,
    namespace: Namespace = None,
    crossplane_namespace: Annotated[
        str, typer.Option(help="The control plane's own namespace.")
    ] = "crossplane-system",
    *,
    clouds: CloudFlags,
    source_dir: SourceDir = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    folder: Dir = None,
) -> None:
    """Show what applying the files would do, down to the cloud's fields. It changes nothing."""
    import uvloop

    from sailplane.builtin.function_lookup import FunctionSettings
    from sailplane.formats.text import some_of
    from sailplane.kube.client import Client
    from sailplane.local.project_planes import plane_here
    from sailplane.workflows.cluster import choose_cluster, cloud_access
    from sailplane.workflows.manifests import read_manifests
    from sailplane.workflows.plan import planner, printing
    from sailplane.workflows.plan.fail_on import failures
    from sailplane.workflows.plan.results import Plan
    from sailplane.workflows.plan.saved.saving import save
    from sailplane.workflows.plan.settings import PlanSettings
    from sailplane.workflows.project import planning

    if full and output is PlanFormat.MARKDOWN:
        raise SailplaneError("--full is for text: Markdown is cut to fit a comment, and JSON is always whole")
    project, paths = planning.split_project(files or ())
    if not (project or paths):
        usage = typer.BadParameter("give the files to plan, or run this in a project.", param_hint="'-f'")
        usage.exit_code = 1 if detailed_exitcode else 2
        raise usage
    if project and out:
        raise SailplaneError(
            "a project's plan cannot be saved, as a cluster gets a project by its package. "
            "Build and push that, and save the plan of the Configuration that names it"
        )
    manifests, cluster = (
        read_manifests(paths, say) if paths else [],
        choose_cluster(kubeconfig, context, folder),
    )
    if project or plane_here():
        say(f"Using {cluster.origin}.")
    functions = FunctionSettings(source_dir, namespace=crossplane_namespace, say=say)
    settings = PlanSettings(
        cloud_access(cluster, profiles_in(clouds)),
        functions,
        namespace or cluster.namespace,
        crossplane_namespace,
        refresh,
        delete,
        trust_files,
    )

    remarks: list[str] = []

    async def work() -> Plan:
        async with Client(cluster, on_warning=lambda _: None) as client:
            if out is not None:
                return await save(client, manifests, settings, out, remarks.append)
            if needed := project or (not delete and await planning.project_needed_by(client, manifests, say)):
                return await planner.plan(
                    client, *await planning.with_project(client, needed, manifests, settings, say)
                )
            return await planner.plan(client, manifests, settings)

    found = uvloop.run(work())
    if output is PlanFormat.JSON:
        typer.echo(as_json(found))
    elif output is PlanFormat.MARKDOWN:
        typer.echo(printing.markdown(found), nl=False)
    else:
        print_lines(printing.lines(found, full=full))
    failed = failures(found, ",".join(fail_on).split(",") if fail_on else ())
    remarks += [f"error: --fail-on {kind}: {some_of(titles, 10)}" for kind, titles in failed.items()]
    for remark in remarks:
        say(remark)
    has_changes = detailed_exitcode and found.has_changes
    raise typer.Exit(1 if found.unknown else FAILED_ON if failed else 2 if has_changes else 0)
