"""`sailplane trace`, with the flags of Crossplane's CLI, and `sailplane why`."""

from enum import StrEnum
from typing import Annotated

import typer

from sailplane.cli.options import Dir, Format, Kubeconfig, Output, as_json, duration, run, say, show

Subject = Annotated[
    str,
    typer.Argument(metavar="TYPE[.VERSION][.GROUP][/NAME]", help="The object's kind, as kubectl takes it."),
]
Name = Annotated[str, typer.Argument(metavar="[NAME]", help="The object's name.")]
Namespace = Annotated[
    str | None, typer.Option("--namespace", "-n", help="The namespace of the object. Default: the context's.")
]
Context = Annotated[str | None, typer.Option("--context", "-c", help="The kubeconfig's context to use.")]


class TraceFormat(StrEnum):
    DEFAULT = "default"
    WIDE = "wide"
    JSON = "json"
    DOT = "dot"


class Dependencies(StrEnum):
    UNIQUE = "unique"
    ALL = "all"
    NONE = "none"


class Revisions(StrEnum):
    ACTIVE = "active"
    ALL = "all"
    NONE = "none"


def trace(
    subject: Subject,
    name: Name = "",
    output: Annotated[
        TraceFormat, typer.Option("--output", "-o", help="The format of the output.")
    ] = TraceFormat.DEFAULT,
    watch: Annotated[
        bool, typer.Option("--watch", "-w", help="Show each change, until the object has gone.")
    ] = False,
    interval: Annotated[float, duration(help="How often --watch reads the tree again.")] = "1s",  # type: ignore[assignment]
    secrets: Annotated[
        bool,
        typer.Option(
            "--show-connection-secrets",
            "-s",
            help="Also show the names of connection Secrets, but never their data.",
        ),
    ] = False,
    show_package_dependencies: Annotated[
        Dependencies,
        typer.Option(help="Which dependencies of a package to show. `unique` shows each only once."),
    ] = Dependencies.UNIQUE,
    show_package_revisions: Annotated[
        Revisions, typer.Option(help="Which revisions of a package to show.")
    ] = Revisions.ACTIVE,
    runtime_configs: Annotated[
        bool,
        typer.Option(
            "--show-package-runtime-configs", help="Also show each package's runtime configuration."
        ),
    ] = False,
    concurrency: Annotated[
        int, typer.Option(min=1, help="How many requests to send to the API server at once.")
    ] = 5,
    verbose: Annotated[bool, typer.Option("--verbose", help="Say which cluster is read.")] = False,
    namespace: Namespace = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    folder: Dir = None,
) -> None:
    """Show the tree under a claim, a composite resource or a package."""
    import asyncio
    import json
    import sys

    from sailplane.kube.client import Client
    from sailplane.kube.settings import ClientSettings
    from sailplane.workflows.cluster import choose_cluster
    from sailplane.workflows.objects.tree import Node
    from sailplane.workflows.trace import lookup, printing

    cluster = choose_cluster(kubeconfig, context, folder)
    options = lookup.TreeOptions(secrets, show_package_dependencies, show_package_revisions, runtime_configs)
    if verbose:
        say(f"Using {cluster.origin}.")

    def text_of(roots: list[Node]) -> str:
        if output is TraceFormat.JSON:
            trees = list(map(printing.as_json, roots))
            return json.dumps(trees[0] if name or "/" in subject else {"items": trees}, indent=2)
        if output is TraceFormat.DOT:
            return printing.dot(roots)
        return printing.table(roots, wide=output is TraceFormat.WIDE)

    async def work() -> None:
        async with Client(cluster, ClientSettings(connections=concurrency), lambda _: None) as client:
            refs, last = await lookup.find_refs(client, subject, name, namespace or cluster.namespace), None
            while True:
                roots = await lookup.trees_under(client, refs, options)
                if (text := text_of(roots)) != last:
                    if last is not None:
                        typer.echo("\x1b[H\x1b[2J" if sys.stdout.isatty() else "\n", nl=False)
                    typer.echo(last := text)
                if not watch or all(root.is_gone for root in roots):
                    return
                await asyncio.sleep(interval)

    run(work())


def why(
    subject: Subject,
    name: Name = "",
    output: Output = Format.TEXT,
    namespace: Namespace = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    folder: Dir = None,
) -> None:
    """Say why an object is not Ready, and what to do about it."""

    from sailplane.formats.text import folded
    from sailplane.kube.client import Client
    from sailplane.workflows.cluster import choose_cluster
    from sailplane.workflows.trace import lookup
    from sailplane.workflows.trace.why import Cause, warnings_under, why

    if not name and "/" not in subject:
        raise typer.BadParameter("name one object, as KIND/NAME")
    cluster = choose_cluster(kubeconfig, context, folder)

    async def work() -> tuple[str, list[Cause], list[str]]:
        async with Client(cluster, on_warning=lambda _: None) as client:
            refs = await lookup.find_refs(client, subject, name, namespace or cluster.namespace)
            (root,) = await lookup.trees_under(client, refs, lookup.TreeOptions(revisions="none"))
            return str(root.ref), await why(client, root), warnings_under(root)

    title, causes, warnings = run(work())
    if output is Format.JSON:
        answer = {"object": title, "ready": not causes, "causes": causes}
        typer.echo(as_json(answer | ({"warnings": warnings} if warnings else {})))
        return
    alike: dict[tuple[str, str], list[Cause]] = {}
    for cause in causes:
        alike.setdefault((cause.cause, cause.cure), []).append(cause)
    for first, *others in alike.values():
        more = f" (and {len(others)} more with the same cause)" if others else ""
        # Of two commands, the second gets a line of its own.
        texts = first.cause, first.cure.replace("` and `", "`\nand `")
        said, cure = (each.replace("\n", "\n" + " " * len("  Cause: ")) for each in texts)
        show(folded(f"{' > '.join(first.path)}{more}\n  Cause: {said}\n  Cure:  {cure}"))
    if not causes:
        show(f"{title} is Ready.")
    for warning in warnings:
        show(f"Warning: {warning}")
