"""`sailplane xpkg`, with the arguments and flags of Crossplane's CLI."""

import sys
from enum import StrEnum
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer

from sailplane.cli.options import CaBundle, Context, Dir, Kubeconfig, run, say, seconds

if TYPE_CHECKING:
    from sailplane.api.objects import GVK
    from sailplane.oci.settings import RegistrySettings

xpkg = typer.Typer(help="Make, publish and install packages.", no_args_is_help=True)


class Kind(StrEnum):
    PROVIDER = "provider"
    CONFIGURATION = "configuration"
    FUNCTION = "function"


Package = Annotated[str, typer.Argument(help="The package's image, as REGISTRY/REPOSITORY:TAG.")]
Name = Annotated[
    str | None,
    typer.Argument(help="The name of the package's object. Default: a name made from the repository."),
]
Registry = Annotated[str, typer.Argument(help="The registry's host.")]


@xpkg.command()
def init(
    name: Annotated[str, typer.Argument(help="The new package's name.")],
    template: Annotated[str, typer.Argument(help="One of Crossplane's templates by name, or a git URL.")],
    directory: Annotated[
        Path,
        typer.Option("--directory", "-d", help="The folder for the package, which must be empty or new."),
    ] = Path(),
    run_init_script: Annotated[
        bool, typer.Option("--run-init-script", "-r", help="Run the template's init.sh.")
    ] = False,
    ref_name: Annotated[str, typer.Option("--ref-name", "-b", help="The template's branch or tag.")] = "",
) -> None:
    """Start a package from a template."""
    from sailplane.workflows.xpkg.init import init

    run(init(name, template, directory, ref_name, run_init_script, say))


@xpkg.command()
def build(
    package_root: Annotated[
        Path,
        typer.Option(
            "--package-root",
            "-f",
            exists=True,
            file_okay=False,
            help="The package's folder, which holds crossplane.yaml.",
        ),
    ] = Path(),
    package_file: Annotated[
        Path | None,
        typer.Option(
            "--package-file",
            "-o",
            help="The file to write. Default: a file in --package-root that is named after the package.",
        ),
    ] = None,
    examples_root: Annotated[
        Path | None,
        typer.Option(
            "--examples-root",
            "-e",
            help="The folder of examples. Default: examples, in --package-root or else in the current folder.",
        ),
    ] = None,
    ignore: Annotated[
        list[str] | None,
        typer.Option(metavar="GLOB,...", help="Leave out the files that match these patterns."),
    ] = None,
    embed_runtime_image: Annotated[
        str | None, typer.Option(help="Add the package's program from this image in a registry.")
    ] = None,
    embed_runtime_image_tarball: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            dir_okay=False,
            help="Add the package's program from this image file, as `docker save` writes it.",
        ),
    ] = None,
    ca_bundle_path: CaBundle = None,
) -> None:
    """Build a package file. The same input gives the same bytes."""
    from sailplane.workflows.xpkg.build import BuildInputs, build

    if embed_runtime_image and embed_runtime_image_tarball:
        raise typer.BadParameter("give one image only", param_hint="--embed-runtime-image")
    usual = package_root / "examples" if (package_root / "examples").is_dir() else Path("examples")
    if package_root.resolve().is_relative_to(usual.resolve()):
        usual = package_root / "examples"
    images = embed_runtime_image, embed_runtime_image_tarball
    inputs = BuildInputs(package_root, examples_root or usual, _listed(ignore), *images)
    typer.echo(run(build(inputs, package_file, _settings(ca_bundle_path), say)))


@xpkg.command()
def push(
    package: Package,
    package_files: Annotated[
        list[str] | None,
        typer.Option(
            "--package-files",
            "-f",
            metavar="PATH,...",
            help="The package files to push, one for each platform. Default: the only .xpkg file in the "
            "current folder.",
        ),
    ] = None,
    insecure: Annotated[
        bool, typer.Option("--insecure-skip-tls-verify", help="Do not verify the registry's TLS certificate.")
    ] = False,
    ca_bundle_path: CaBundle = None,
) -> None:
    """Push package files to a registry, and print the digest."""
    from sailplane.workflows.xpkg.transfer import push

    files = [Path(each) for each in _listed(package_files)]
    typer.echo(run(push(package, files, _settings(ca_bundle_path, not insecure))))


@xpkg.command()
def extract(
    package: Annotated[
        str | None,
        typer.Argument(help="The package's image, as REGISTRY/REPOSITORY:TAG, or its file with --from-xpkg."),
    ] = None,
    from_xpkg: Annotated[
        bool,
        typer.Option(
            "--from-xpkg",
            help="Read the package from a file: the one that you name, or the only .xpkg file in the current folder.",
        ),
    ] = False,
    from_daemon: Annotated[bool, typer.Option("--from-daemon", hidden=True)] = False,
    output: Annotated[
        Path, typer.Option("--output", "-o", help="The file to write. Its suffix is replaced with .gz.")
    ] = Path("out.gz"),
    ca_bundle_path: CaBundle = None,
) -> None:
    """Write a package's objects, as compressed YAML."""
    from sailplane.workflows.xpkg.transfer import extract

    if from_daemon:
        raise typer.BadParameter("use `docker save`, then --from-xpkg", param_hint="--from-daemon")
    if not (package or from_xpkg) or not output.name:
        raise typer.BadParameter("name a package or pass --from-xpkg, and name a file for --output")
    run(extract(package, from_xpkg, output.with_suffix(".gz"), _settings(ca_bundle_path)))
    typer.echo(output.with_suffix(".gz"))


@xpkg.command()
def install(
    kind: Kind,
    package: Package,
    name: Name = None,
    runtime_config: Annotated[
        str | None,
        typer.Option(help="The name of the DeploymentRuntimeConfig with which to run the package."),
    ] = None,
    manual_activation: Annotated[
        bool, typer.Option("--manual-activation", "-m", help="Leave new revisions inactive.")
    ] = False,
    package_pull_secrets: Annotated[
        list[str] | None,
        typer.Option(metavar="NAME,...", help="The names of the Secrets with which to pull the package."),
    ] = None,
    revision_history_limit: Annotated[
        int | None,
        typer.Option(
            "--revision-history-limit",
            "-r",
            min=0,
            help="How many inactive revisions of the package to keep.",
        ),
    ] = None,
    wait: Annotated[
        str,
        typer.Option(
            "--wait",
            "-w",
            metavar="DURATION",
            help="How long to wait until the package is healthy. 0s does not wait.",
        ),
    ] = "0s",
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    folder: Dir = None,
) -> None:
    """Install a package in a control plane."""
    from sailplane.cli.manifests import connected
    from sailplane.workflows.xpkg.install import install

    if runtime_config and kind is Kind.CONFIGURATION:
        raise typer.BadParameter("a configuration has no program", param_hint="--runtime-config")
    given = {
        "package": package,
        "runtimeConfigRef": {"name": runtime_config} if runtime_config else None,
        "revisionActivationPolicy": "Manual" if manual_activation else None,
        "packagePullSecrets": [{"name": each} for each in _listed(package_pull_secrets)] or None,
        "revisionHistoryLimit": revision_history_limit,
    }
    spec = {key: each for key, each in given.items() if each is not None}
    timeout = 0 if wait in ("0", "0s") else seconds(wait)
    connected(
        kubeconfig,
        context,
        folder,
        lambda client, display: install(client, _gvk(kind), name, spec, timeout, display),
    )


@xpkg.command()
def update(
    kind: Kind,
    package: Package,
    name: Name = None,
    kubeconfig: Kubeconfig = None,
    context: Context = None,
    folder: Dir = None,
) -> None:
    """Change the version of an installed package."""
    from sailplane.cli.manifests import connected
    from sailplane.workflows.xpkg.install import update

    connected(
        kubeconfig,
        context,
        folder,
        lambda client, display: update(client, _gvk(kind), name, package, display),
    )


@xpkg.command()
def login(
    registry: Registry = "xpkg.upbound.io",
    username: Annotated[
        str | None,
        typer.Option(
            "--username",
            "-u",
            envvar="UP_USER",
            help="The user name for the registry. Default: the command asks.",
        ),
    ] = None,
    password: Annotated[
        str | None,
        typer.Option(
            "--password",
            "-p",
            envvar="UP_PASSWORD",
            help="The password, or - to read it from standard input. Default: the command asks.",
        ),
    ] = None,
    token: Annotated[
        str | None,
        typer.Option(
            "--token",
            "-t",
            envvar="UP_TOKEN",
            help="A token to use in place of a password, or - to read it from standard input.",
        ),
    ] = None,
    ca_bundle_path: CaBundle = None,
) -> None:
    """Check a login with a registry, and keep it where Docker does."""
    from sailplane.oci.logins import Login
    from sailplane.workflows.xpkg.transfer import log_in

    if password and token:
        raise typer.BadParameter("give a password or a token, not both")
    username = username or ("_token" if token else typer.prompt("Username", err=True))
    secret = password or token or typer.prompt("Password", hide_input=True, err=True)
    secret = sys.stdin.read().strip() if secret == "-" else secret
    place = run(log_in(registry, Login(username, secret), _settings(ca_bundle_path)))
    say(f"Logged in. It is kept in {place}.")


@xpkg.command()
def logout(registry: Registry = "xpkg.upbound.io") -> None:
    """Forget the login for a registry."""
    from sailplane.workflows.xpkg.transfer import log_out

    say("Logged out." if run(log_out(registry)) else f"There was no login for {registry}.")


def _listed(values: list[str] | None) -> list[str]:
    return [each for value in values or () for each in value.split(",") if each]


def _gvk(kind: Kind) -> "GVK":
    from sailplane.api.packages import PACKAGE_KINDS

    return PACKAGE_KINDS[kind.title()]


def _settings(ca_bundle: Path | None, verifies_tls: bool = True) -> "RegistrySettings":
    from sailplane.oci.settings import RegistrySettings

    return RegistrySettings(ca_bundle=ca_bundle, verifies_tls=verifies_tls)
