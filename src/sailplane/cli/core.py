"""`sailplane core start`, which runs the controllers. It takes Crossplane's own flags."""

from enum import StrEnum
from pathlib import Path
from typing import Annotated

import typer

from sailplane.cli import serving
from sailplane.cli.clouds import CloudFlags, cloud_flags
from sailplane.cli.options import (
    CaBundle,
    Format,
    Kubeconfig,
    MemoryLimit,
    SourceDir,
    TimeLimit,
    duration,
)

core = typer.Typer(help="Install and run the controllers in any cluster.", no_args_is_help=True)


ALWAYS_ON = [
    f"--enable-{feature}"
    for feature in (
        "composition-functions",
        "composition-functions-extra-resources",
        "composition-revisions",
        "composition-webhook-schema-validation",
        "custom-to-managed-resource-conversion",
        "deployment-runtime-configs",
        "environment-configs",
        "realtime-compositions",
        "ssa-claims",
        "usages",
        "webhooks",
    )
]


class PackageRuntime(StrEnum):
    DEPLOYMENT = "Deployment"
    PROCESS = "Process"
    EXTERNAL = "External"


@core.command("start")
@cloud_flags(runs_controllers=True)
def start_core(
    namespace: serving.Namespace = "crossplane-system",
    poll_interval: Annotated[
        float | None,
        duration(
            help="How often each managed resource is checked for drift. Default: the provider's, 10m for a cloud."
        ),
    ] = None,
    sync_interval: serving.SyncInterval = "1h",  # type: ignore[assignment]
    concurrency: serving.Concurrency = 100,
    leader_election: serving.LeaderElection = False,
    identity: serving.Identity = None,
    lease_duration: serving.LeaseDuration = "60s",  # type: ignore[assignment]
    listen_address: serving.ListenAddress = "",
    health_probe_port: serving.HealthPort = 8081,
    metrics_port: serving.MetricsPort = 8080,
    webhook_port: Annotated[
        int,
        typer.Option(
            min=1, max=65535, envvar="WEBHOOK_PORT", help="The port on which the webhooks are served."
        ),
    ] = 9443,
    webhook_url: Annotated[
        str | None,
        typer.Option(
            help="The URL at which the API server calls the webhooks. Default: the Service crossplane-webhooks."
        ),
    ] = None,
    tls_server_certs_dir: Annotated[
        Path,
        typer.Option(
            envvar="TLS_SERVER_CERTS_DIR", help="The folder with the webhooks' tls.crt, tls.key and ca.crt."
        ),
    ] = Path("/tls/server"),
    tls_server_secret_name: serving.ServerSecret = None,
    certificate_interval: Annotated[
        float, duration(help="How often the certificates are checked for renewal.")
    ] = "10m",  # type: ignore[assignment]
    own_deployment: Annotated[
        str,
        typer.Option(
            envvar="POD_DEPLOYMENT",
            help="The name of the controller's own Deployment. It is copied to run the built-in providers "
            "that have a runtime configuration.",
        ),
    ] = "",
    serve_pool: Annotated[
        str,
        typer.Option(
            help="Run only the built-in providers with this runtime configuration. Sailplane sets this flag "
            "on the copies of its Deployment."
        ),
    ] = "",
    external_stores: Annotated[
        bool,
        typer.Option(
            "--enable-external-secret-stores",
            help="Add the field publishConnectionDetailsTo to v1 XRs and their claims.",
        ),
    ] = False,
    always_on: Annotated[bool, typer.Option(*ALWAYS_ON, hidden=True)] = False,
    *,
    clouds: CloudFlags,
    terraform_registry: Annotated[
        str,
        typer.Option(metavar="HOST", help="The registry to use for a terraform:// package that names none."),
    ] = "registry.opentofu.org",
    terraform_mirror: Annotated[
        Path | None,
        typer.Option(
            exists=True,
            file_okay=False,
            resolve_path=True,
            help="A folder in which to look for Terraform plugins before downloading them.",
        ),
    ] = None,
    read_only: Annotated[
        bool, typer.Option("--read-only", help="Observe and report, but change no cloud and compose nothing.")
    ] = False,
    trusted_namespace: Annotated[
        list[str] | None,
        typer.Option(
            help="Let the ProviderConfigs of this namespace use the controller's own identity. You can "
            "repeat this flag."
        ),
    ] = None,
    settling_time: Annotated[
        float, duration(help="How long the cloud may take to show a resource whose create broke off.")
    ] = "2m",  # type: ignore[assignment]
    operations: Annotated[
        bool,
        typer.Option(
            "--enable-operations/--disable-operations",
            help="Run the controllers of Operations, CronOperations and WatchOperations.",
        ),
    ] = True,
    protect_providers: Annotated[
        bool,
        typer.Option(
            "--enable-provider-deletion-protection", help="Refuse to delete a Provider that has resources."
        ),
    ] = False,
    protect_definitions: Annotated[
        bool,
        typer.Option("--protect-definitions", help="Refuse to delete an XRD that has composite resources."),
    ] = False,
    hold_dropped_resources: Annotated[
        bool,
        typer.Option(
            help="When a pipeline stops returning a resource that holds data, keep it until someone approves "
            "its deletion."
        ),
    ] = True,
    circuit_breaker_burst: Annotated[
        float,
        typer.Option(
            min=1,
            help="How many changes in quick succession open an XR's circuit breaker, which slows its reconciles down.",
        ),
    ] = 100,
    circuit_breaker_refill_rate: Annotated[
        float,
        typer.Option(
            min=0, help="How many changes a second an XR can take without its circuit breaker opening."
        ),
    ] = 1,
    circuit_breaker_cooldown: Annotated[
        float, duration(help="How long an XR's circuit breaker stays open.")
    ] = "5m",  # type: ignore[assignment]
    source_dir: SourceDir = None,
    function_time_limit: TimeLimit = "20s",  # type: ignore[assignment]
    function_memory_limit: MemoryLimit = 1024,
    tls_client_certs_dir: Annotated[
        Path | None,
        typer.Option(
            envvar="TLS_CLIENT_CERTS_DIR",
            exists=True,
            file_okay=False,
            resolve_path=True,
            help="The folder with the tls.crt, tls.key and ca.crt for calling functions.",
        ),
    ] = None,
    cache_responses: Annotated[
        bool,
        typer.Option(
            "--enable-function-response-cache",
            help="Reuse the response of a function that is not built in, until its TTL ends.",
        ),
    ] = False,
    xfn_cache_max_ttl: Annotated[
        float, duration(help="The longest time for which a function's response is reused.")
    ] = "24h",  # type: ignore[assignment]
    service_account: Annotated[
        str,
        typer.Option(
            envvar="POD_SERVICE_ACCOUNT",
            help="The ServiceAccount whose image pull secrets are used to pull packages.",
        ),
    ] = "crossplane",
    no_builtins: Annotated[
        bool, typer.Option("--no-builtins", help="Pull and run every package, even one that is built in.")
    ] = False,
    package_runtime: Annotated[
        PackageRuntime,
        typer.Option(
            envvar="PACKAGE_RUNTIME",
            help="How the packages that are pulled are run: as Deployments, as local processes, or by someone else.",
        ),
    ] = PackageRuntime.DEPLOYMENT,
    package_work_dir: Annotated[
        Path | None, typer.Option(help="The folder for the logs and files of packages that run as processes.")
    ] = None,
    registry: Annotated[
        str,
        typer.Option(
            "--registry",
            "-r",
            envvar="REGISTRY",
            help="The registry to use for a package's image that names none.",
        ),
    ] = "xpkg.crossplane.io",
    ca_bundle_path: CaBundle = None,
    user_agent: Annotated[
        str, typer.Option(envvar="USER_AGENT", help="The User-Agent header to send to registries.")
    ] = "sailplane",
    xpkg_cache_dir: Annotated[
        Path | None,
        typer.Option(
            "--xpkg-cache-dir",
            "--cache-dir",
            "-c",
            envvar=["XPKG_CACHE_DIR", "CACHE_DIR"],
            resolve_path=True,
            help="The folder in which pulled packages are cached. Default: in your cache folder.",
        ),
    ] = None,
    max_concurrent_package_establishers: Annotated[
        int, typer.Option(min=1, help="How many of a package's objects are written at once.")
    ] = 8,
    upgrades: Annotated[
        bool,
        typer.Option(
            "--enable-dependency-version-upgrades",
            help="Upgrade an installed dependency that is older than a package requires.",
        ),
    ] = False,
    downgrades: Annotated[
        bool,
        typer.Option(
            "--enable-dependency-version-downgrades",
            help="Downgrade an installed dependency that is newer than a package allows. This also enables upgrades.",
        ),
    ] = False,
    signatures: Annotated[
        bool,
        typer.Option(
            "--enable-signature-verification",
            help="This flag changes nothing: signatures are always verified where an ImageConfig asks for it.",
        ),
    ] = False,
    kubeconfig: Kubeconfig = None,
    rbac_kubeconfig: Annotated[
        Path | None, typer.Option(help="Also run the RBAC manager, with the account of this kubeconfig file.")
    ] = None,
    debug: serving.Debug = False,
    log_format: serving.LogFormat = Format.TEXT,
) -> None:
    """Run the controllers."""
    import uvloop

    from sailplane.builtin.function_lookup import FunctionSettings
    from sailplane.builtin.table import emulator_variables
    from sailplane.composition.settings import BreakerSettings, CompositionSettings
    from sailplane.engine.settings import EngineSettings
    from sailplane.managed.provider import CloudSettings, ProviderSettings
    from sailplane.oci.settings import RegistrySettings
    from sailplane.packages.settings import PackageSettings, ProcessSettings, Runtime
    from sailplane.sandbox.pool import Limits
    from sailplane.server.core import run_core
    from sailplane.server.settings import CoreSettings, ServerSettings
    from sailplane.telemetry import configure_logs

    emulators = {name: given["emulator"] for name, given in clouds.items() if "emulator" in given}
    for name in emulators:
        if "profile" in clouds[name]:
            raise typer.BadParameter("the emulator takes any credentials", param_hint=f"--{name}-profile")
    if package_runtime is PackageRuntime.PROCESS and not package_work_dir:
        raise typer.BadParameter("Process needs --package-work-dir", param_hint="--package-runtime")
    configure_logs(debug=debug, as_json=log_format is Format.JSON)
    settings = CoreSettings(
        process=ServerSettings(
            kubeconfig=kubeconfig,
            listen_address=listen_address,
            health_probe_port=health_probe_port,
            metrics_port=metrics_port,
            leases=serving.leases(leader_election, namespace, identity, serve_pool or "core", lease_duration),
            engine=EngineSettings("" if read_only else namespace, concurrency, sync_interval),
        ),
        rbac_kubeconfig=rbac_kubeconfig,
        webhook_port=webhook_port,
        webhook_url=webhook_url,
        certificates=tls_server_certs_dir,
        server_secret=tls_server_secret_name,
        renewal_interval=certificate_interval,
        external_stores=external_stores,
        operations=operations,
        packages=PackageSettings(
            namespace=namespace,
            service_account=service_account,
            own_deployment=own_deployment,
            pool=serve_pool,
            builtins=not no_builtins,
            upgrades=upgrades or downgrades,
            downgrades=downgrades,
            runtime=Runtime(package_runtime),
            processes=ProcessSettings(
                package_work_dir or Path(), emulator_variables(emulators), bool(emulators)
            ),
            settling=settling_time,
            protect_providers=protect_providers,
            concurrent_writes=max_concurrent_package_establishers,
        ),
        composition=CompositionSettings(
            BreakerSettings(circuit_breaker_burst, circuit_breaker_refill_rate, circuit_breaker_cooldown),
            protect_definitions,
            read_only,
            holds_dropped=hold_dropped_resources,
        ),
        functions=FunctionSettings(
            source_dir,
            Limits(function_time_limit, function_memory_limit << 20),
            tls_client_certs_dir,
            xfn_cache_max_ttl if cache_responses else None,
            namespace=namespace,
            registries=RegistrySettings(
                registry, ca_bundle_path, user_agent=user_agent, cache=xpkg_cache_dir
            ),
        ),
        providers=ProviderSettings(
            poll_interval=poll_interval,
            clouds={name: CloudSettings(**given) for name, given in clouds.items()},
            terraform_registry=terraform_registry,
            terraform_mirror=terraform_mirror,
            namespace=namespace,
            has_own_pod=bool(serve_pool),
            read_only=read_only,
            trusted_namespaces=frozenset(trusted_namespace or ()),
        ),
    )
    uvloop.run(run_core(settings))
