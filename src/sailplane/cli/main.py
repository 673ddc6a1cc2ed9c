"""The `sailplane` command. Each subcommand imports its modules only when it runs, so that --help is instant."""

import gc
import os
import sys
from enum import StrEnum
from typing import Annotated

import typer

from sailplane.cli import (
    core,
    demo,
    dependency,
    drift,
    explain,
    generate,
    importing,
    lifecycle,
    local,
    manifests,
    options,
    plan,
    project,
    project_run,
    rbac,
    render,
    rollout,
    testing,
    trace,
    ui,
    validate,
    xpkg,
)
from sailplane.errors import final_message
from sailplane.programs.output import buffer_stdout

app = typer.Typer(
    name="sailplane",
    no_args_is_help=True,
    add_completion=True,
    # Rich would double the time that help takes, and its tracebacks can show local variables.
    rich_markup_mode=None,
    pretty_exceptions_enable=False,
    context_settings={"help_option_names": ["--help", "-h"], "max_content_width": 110},
)
app.command()(demo.demo)
for _starter in (local.up, local.restart):
    app.command(context_settings={"allow_extra_args": True, "ignore_unknown_options": True})(_starter)
for command in (
    local.down,
    local.status,
    local.logs,
    local.env,
    manifests.apply,
    manifests.delete,
    explain.explain,
    render.render,
    trace.trace,
    trace.why,
    validate.validate,
    testing.test,
    ui.ui,
    lifecycle.uninstall,
):
    takes_files = command in (manifests.apply, manifests.delete)
    app.command(cls=options.FilesCommand if takes_files else None)(command)
app.command("import")(importing.import_)
app.command(cls=plan.PlanCommand)(plan.plan)
app.command(cls=plan.PlanCommand)(drift.drift)
operation = typer.Typer(help="Work with Operations.", no_args_is_help=True)
operation.command("render")(render.render_operation)
app.add_typer(operation, name="operation")
# Crossplane's CLI has also offered these commands under `beta`, `resource` and `alpha`.
for spelling in ("beta", "resource"):
    aliases = typer.Typer(no_args_is_help=True)
    if spelling != "resource":
        aliases.command()(render.render)
    aliases.command()(trace.trace)
    aliases.command()(validate.validate)
    app.add_typer(aliases, name=spelling, hidden=True)
alpha = typer.Typer(no_args_is_help=True)
alpha_render = typer.Typer(no_args_is_help=True)
alpha_render.command("xr")(render.render)
alpha_render.command("op")(render.render_operation)
alpha.add_typer(alpha_render, name="render")
app.add_typer(alpha, name="alpha", hidden=True)
project.project.command()(project_run.run)
project.project.command()(project_run.stop)
app.add_typer(project.project, name="project")
app.add_typer(generate.xrd, name="xrd")
app.add_typer(generate.composition, name="composition")
app.add_typer(generate.function, name="function")
app.add_typer(generate.xr, name="xr")
app.add_typer(rollout.rollout, name="rollout")
app.add_typer(xpkg.xpkg, name="xpkg")
app.add_typer(dependency.dependency, name="dependency")
core.core.command()(lifecycle.init)
app.add_typer(core.core, name="core")
app.add_typer(rbac.rbac, name="rbac")
app.add_typer(lifecycle.takeover, name="takeover")


class Shell(StrEnum):
    BASH = "bash"
    ZSH = "zsh"
    FISH = "fish"


@app.command()
def completions(shell: Shell) -> None:
    """Print the script that completes commands in a shell."""
    from typer.completion import get_completion_script  # type: ignore[attr-defined]

    typer.echo(get_completion_script(prog_name="sailplane", complete_var="_SAILPLANE_COMPLETE", shell=shell))


def _print_version(wanted: bool) -> None:
    if wanted:
        from importlib.metadata import version

        typer.echo(f"sailplane {version('sailplane')}")
        raise typer.Exit


@app.callback()
def _root(
    version: Annotated[
        bool, typer.Option("--version", callback=_print_version, is_eager=True, help="Print the version.")
    ] = False,
) -> None:
    """A Crossplane-compatible control plane."""


def _follows_interrupt(error: BaseException | None) -> bool:
    """Such an error is no bug. The entry point turns it into the exit status of Ctrl-C."""
    if error is None or isinstance(error, KeyboardInterrupt):
        return error is not None
    return _follows_interrupt(error.__cause__ or error.__context__)


def main() -> None:
    # Garbage collection during imports, and again at exit, would cost a short command a fifth of its time.
    gc.set_threshold(50_000)
    buffer_stdout()
    try:
        app(prog_name="sailplane")
    except Exception as error:
        message, is_bug = final_message(error)
        if is_bug and (sys.flags.dev_mode or _follows_interrupt(error)):
            raise
        options.say(f"error: {message}")
        sys.exit(os.EX_SOFTWARE if is_bug else 1)
    finally:
        gc.freeze()
