"""The commands of the embedded control plane. Each imports its workflow when it runs."""

import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated, Any

import typer

from sailplane.cli.clouds import CLOUDS, Emulate, parse_emulated
from sailplane.cli.options import Context, Dir, Format, Kubeconfig, Output, as_json, duration, run, say

if TYPE_CHECKING:
    from sailplane.local.state import Folder
    from sailplane.workflows.embedded.status import Status

# `up` sets these flags of `core start` itself, to wire the components together. Users may not pass them.
_WIRING = (
    "--kubeconfig",
    "--rbac-kubeconfig",
    *(f"--{name}-emulator" for name in CLOUDS),
    "--listen-address",
    "--webhook-url",
    "--tls-server-certs-dir",
    "--package-work-dir",
    "--identity",
)


def up(
    context: typer.Context,
    files: Annotated[
        list[str] | None,
        typer.Option(
            "--filename",
            "-f",
            metavar="PATH",
            help="A file or a folder to apply once it runs, or - for standard input. You can repeat this flag.",
        ),
    ] = None,
    emulate: Emulate = None,
    detach: Annotated[
        bool,
        typer.Option(
            "--detach",
            "-d",
            help="Run in the background, and return once the control plane and the files' objects are Ready.",
        ),
    ] = False,
    timeout: Annotated[float, duration(help="How long to wait for the files' objects.")] = "5m",  # type: ignore[assignment]
    audit: Annotated[
        bool, typer.Option("--audit", help="Record the controller's requests, for `logs audit`.")
    ] = False,
    workers: Annotated[
        int, typer.Option(min=1, max=32, help="How many controller processes share the work.")
    ] = 1,
    no_controller: Annotated[
        bool, typer.Option("--no-controller", help="Leave out the controller and its CRDs.")
    ] = False,
    folder: Dir = None,
) -> None:
    """Start or resume the embedded control plane. Other flags go to `core start`."""

    from sailplane.cli.manifests import applier
    from sailplane.local.launch import Options
    from sailplane.workflows.embedded.up import up

    if no_controller and (context.args or workers > 1):
        context.fail(f"with --no-controller, nothing would use {[*context.args, '--workers'][0]}")
    options = Options(
        emulate=parse_emulated(emulate or []),
        audit=audit,
        workers=workers,
        controller=not no_controller,
        **_controller_options(context),
    )
    for name in options.emulate:
        if name in options.profiles:
            context.fail(f"--emulate {name} and --{name}-profile each choose a cloud; give only one")
    apply = applier(files, timeout, wait=detach) if files else None
    run(up(_folder(folder), options, detach=detach, apply=apply, say=say))


def restart(
    context: typer.Context,
    no_controller: Annotated[
        bool, typer.Option("--no-controller", help="Stop the controller, and do not start it again.")
    ] = False,
    folder: Dir = None,
) -> None:
    """Restart only the embedded control plane's controller, with the given flags of `core start`."""

    from sailplane.local.launch import Options
    from sailplane.workflows.embedded.restart import restart

    if no_controller and context.args:
        context.fail(f"with --no-controller, nothing would use {context.args[0]}")
    run(restart(_folder(folder), Options(controller=not no_controller, **_controller_options(context)), say))


def down(folder: Dir = None) -> None:
    """Stop the embedded control plane. Its objects are kept."""

    from sailplane.workflows.embedded.down import down

    run(down(_folder(folder), say))


def status(output: Output = Format.TEXT, folder: Dir = None) -> None:
    """Show the embedded control plane's components. Exits with 1 unless all are healthy."""

    from sailplane.workflows.embedded.status import status

    found = status(_folder(folder))
    typer.echo(as_json(found) if output is Format.JSON else _as_text(found))
    raise typer.Exit(0 if found.healthy else 1)


def logs(
    component: Annotated[
        str,
        typer.Argument(help="A component that `status` lists, a package's name, `supervisor` or `audit`."),
    ] = "controller",
    follow: Annotated[bool, typer.Option("--follow", "-f", help="Keep printing new lines.")] = False,
    tail: Annotated[
        int | None, typer.Option(min=0, max=10**9, metavar="N", help="Print only the last N lines.")
    ] = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    folder: Dir = None,
) -> None:
    """Print the log of a package, or of a component of the embedded control plane."""

    from sailplane.workflows.cluster import choose_cluster, means_embedded
    from sailplane.workflows.embedded.logs import cluster_logs, local_logs

    def write(text: str) -> None:
        sys.stdout.write(text)
        if follow:
            sys.stdout.flush()

    if not means_embedded(kubeconfig, context, folder):
        run(cluster_logs(choose_cluster(kubeconfig, context, folder), component, tail, follow, write))
        return
    for line in local_logs(_folder(folder), component, tail, follow):
        write(line)


def env(folder: Dir = None) -> None:
    """Print the exports that point kubectl and the clouds' tools at it: eval "$(sailplane env)"."""
    from sailplane.workflows.embedded.env import shell_lines

    typer.echo("\n".join(shell_lines(_folder(folder))))


def _folder(named: Path | None) -> "Folder":
    from sailplane.local.state import Folder

    return Folder.choose(named)


def _controller_options(context: typer.Context) -> dict[str, Any]:
    """Parse the extra flags as `core start` would, so that mistakes fail early, and return them as `Options` fields."""
    flags = context.args
    if not flags:
        return {}
    root: Any = context.find_root().command
    start = root.commands["core"].commands["start"]
    parsed = start.make_context(context.info_name, list(flags), parent=context.parent)
    given = {
        name: parsed.params[parameter.name]
        for parameter in start.params
        for name in parameter.opts
        if getattr(parsed.get_parameter_source(parameter.name), "name", "") == "COMMANDLINE"
    }
    for name in _WIRING:
        if name in given:
            context.fail(f"`up` sets {name} itself; to choose it, run `sailplane core start`")

    def by_family(suffix: str) -> dict[str, Any]:
        return {
            flag[2 : -len(suffix)]: value for flag, value in given.items() if flag.endswith(suffix) and value
        }

    ports = {name: f"--{name}-port" for name in ("webhook", "health-probe", "metrics")}
    # Each path flag is appended again with its absolute path, as a later `up` may reuse the flags from another
    # directory. When a flag is repeated, the last one wins.
    paths = (
        "--source-dir",
        "--tls-client-certs-dir",
        "--ca-bundle-path",
        "--xpkg-cache-dir",
        "--terraform-mirror",
    )
    folders = [f"{flag}={given[flag]}" for flag in paths if flag in given]
    return {
        "controller_flags": (*flags, *folders),
        "ports": {name: given[flag] for name, flag in ports.items() if flag in given},
        "profiles": by_family("-profile"),
        "plugin_versions": by_family("-plugin-version"),
        **({"namespace": given["--namespace"]} if "--namespace" in given else {}),
    }


def _as_text(found: "Status") -> str:
    if not found.components:
        return f"{'A control plane is starting' if found.running else 'No control plane is running'} in {found.dir}."
    lines = [
        f"Running in {found.dir}",
        "",
        f"{'COMPONENT':<25}{'PID':<9}{'HEALTHY':<9}{'RESTARTS':<10}ADDRESS",
    ]
    for each in found.components:
        healthy, address = "yes" if each.healthy else "no", found.endpoints.get(each.name, "")
        lines.append(f"{each.name:<25}{each.pid or '-':<9}{healthy:<9}{each.restarts:<10}{address}".rstrip())
    lines += [
        f"Last failure: {each.name} {each.last_failure}" for each in found.components if each.last_failure
    ]
    return "\n".join(lines + [f"Warning: {warning}" for warning in found.warnings])
