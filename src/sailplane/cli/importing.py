"""`sailplane import`: manifests for resources that exist already."""

from functools import partial
from pathlib import Path
from typing import Annotated

import typer

from sailplane.cli.clouds import CloudFlags, cloud_flags, profiles_in
from sailplane.cli.options import Context, Dir, Kubeconfig, Plugins, run, say


@cloud_flags()
def import_(
    usage: typer.Context,
    kind: Annotated[
        str, typer.Argument(metavar="[KIND]", help="A built-in kind, such as Subnet or Topic.kafka.")
    ] = "",
    ids: Annotated[
        list[str] | None,
        typer.Argument(
            metavar="[ID]...", help="The resources' IDs, in the form that `terraform import` takes."
        ),
    ] = None,
    state: Annotated[
        Path | None,
        typer.Option(
            "--state",
            "--from-state",
            metavar="FILE",
            help="Import the resources in this state file of Terraform or OpenTofu.",
        ),
    ] = None,
    everything: Annotated[
        bool,
        typer.Option("--all", help="Import every resource of the kind that its Terraform plugin can list."),
    ] = False,
    region: Annotated[
        str, typer.Option(envvar="AWS_REGION", help="The region in which to look for the resources.")
    ] = "",
    provider: Plugins = None,
    provider_config: Annotated[
        str,
        typer.Option(
            help="The ProviderConfig with which to read the resources. The manifests refer to it too."
        ),
    ] = "default",
    namespace: Annotated[
        str,
        typer.Option("--namespace", "-n", help="Write manifests of the namespaced kinds, in this namespace."),
    ] = "",
    *,
    clouds: CloudFlags,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    folder: Dir = None,
) -> None:
    """Print manifests that observe existing resources. It changes nothing."""

    from sailplane.formats.yaml import dump
    from sailplane.workflows.cluster import choose_cluster
    from sailplane.workflows.importing import cloud, manifests
    from sailplane.workflows.importing.state import from_state
    from sailplane.workflows.kind_search import find_kind

    if [bool(state), bool(ids), everything].count(True) != 1 or bool(kind) == bool(state):
        usage.fail("give either --state FILE, KIND ID..., or KIND --all")
    skipped: list[str] = []
    is_inherited = getattr(usage.get_parameter_source("region"), "name", "") == "ENVIRONMENT"

    def location(family: str) -> str:
        return "" if is_inherited and family != "aws" else region

    async def work() -> list[manifests.Found]:
        if state:
            found = from_state(state, provider or (), bool(namespace), location, skipped.append)
            return [each async for each in found]
        cluster = partial(choose_cluster, kubeconfig, context, folder)
        wanted = await find_kind(kind, say, provider or (), cluster, True if namespace else None)
        request = cloud.CloudImport(
            wanted, ids or (), namespace, location(wanted.family.name), provider_config, skipped.append
        )
        request.check()
        if request.rule.warning:
            say(f"warning: {request.rule.warning}")
        async with cloud.access(wanted, profiles_in(clouds), cluster) as (reader, settings):
            return await request.read(reader, settings)

    skipped_fields: list[str] = []
    objects = manifests.manifests_of(run(work()), namespace, provider_config, skipped_fields.append)
    typer.echo("".join(f"---\n{dump(each)}" for each in objects), nl=False)
    for each in (*skipped, *skipped_fields):
        say(f"warning: left out {each}")
    say(f"Found {len(objects)}. They only observe until you remove spec.managementPolicies.")
    raise typer.Exit(1 if skipped and not everything else 0)
