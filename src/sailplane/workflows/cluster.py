"""Which cluster a command works on."""

import os
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sailplane.api.objects import dig
from sailplane.errors import SailplaneError
from sailplane.kube.config import ClusterConfig, in_cluster, load_kubeconfig
from sailplane.local.state import Folder, running_kubeconfig

if TYPE_CHECKING:
    from sailplane.managed.provider import ProviderSettings


def choose_cluster(
    kubeconfig: Path | None = None, context: str | None = None, folder: Path | None = None
) -> ClusterConfig:
    """By flags, then $KUBECONFIG, a running embedded control plane, ~/.kube/config, and the pod we are in."""
    if folder is not None:
        if kubeconfig or context:
            raise SailplaneError("--dir and --kubeconfig or --context each choose a cluster; give only one")
        # Whoever names a folder never means the production cluster that is next in line.
        if embedded := _embedded(folder):
            return embedded
        raise SailplaneError(f"no control plane is running in {folder}; start it with `sailplane up`")
    if named := kubeconfig or os.environ.get("KUBECONFIG"):
        return load_kubeconfig(named, context)
    if not context and (embedded := _embedded(None)):
        return embedded
    default = Path.home() / ".kube" / "config"
    if context or default.exists():
        return load_kubeconfig(default, context)
    if "KUBERNETES_SERVICE_HOST" in os.environ:
        return in_cluster()
    raise SailplaneError("found no cluster; start one with `sailplane up`, or pass --kubeconfig")


def cluster_to_change(
    kubeconfig: Path | None = None, context: str | None = None, folder: Path | None = None
) -> ClusterConfig:
    """For a command that writes. Where an embedded control plane could be meant, it takes no other unasked."""
    if not (kubeconfig or context or folder):
        _refuse_to_guess(Folder.choose(None))
    return choose_cluster(kubeconfig, context, folder)


def _refuse_to_guess(own: Folder) -> None:
    is_named, is_running = bool(os.environ.get("SAILPLANE_DIR")), own.is_running()
    if not (is_named or is_running or own.holds_plane()):
        return
    others = "pass --kubeconfig or --context"
    if not (named := os.environ.get("KUBECONFIG")):
        if is_running:
            return
        raise SailplaneError(
            f"no control plane is running in {own.path}, and nothing says to change another cluster instead; "
            f"start it with `sailplane up`, or {others}"
        )
    chosen = load_kubeconfig(named)
    if own.kubeconfig.exists() and load_kubeconfig(own.kubeconfig).server == chosen.server:
        return
    # `sailplane env --dir` has chosen another embedded control plane, and the usual one is merely left over.
    if not (is_named or is_running) and Folder(Path(named).parent).holds_plane():
        return
    start = "" if is_running else "start it with `sailplane up` and "
    raise SailplaneError(
        f"this could be meant for {chosen.origin}, which $KUBECONFIG names, or for the control plane in "
        f'{own.path}. For the first, {others}; for the second, {start}run `eval "$(sailplane env)"`'
    )


def means_embedded(kubeconfig: Path | None, context: str | None, folder: Path | None) -> bool:
    """Whether a command that also works on a stopped embedded control plane is meant for that."""
    if kubeconfig or context or folder:
        return not (kubeconfig or context)
    own = Folder.choose(None)
    if named := os.environ.get("KUBECONFIG"):
        return Path(named) == own.kubeconfig
    return own.logs.exists() or not (Path.home() / ".kube" / "config").exists()


def _embedded(folder: Path | None) -> ClusterConfig | None:
    path = running_kubeconfig(folder)
    return replace(load_kubeconfig(path), origin="the embedded control plane") if path else None


def cloud_access(cluster: ClusterConfig | None, aws_profile: str | None) -> "ProviderSettings":
    """For a command that reads a cloud itself. The plane's emulator goes before anything else."""
    from sailplane.managed.provider import ProviderSettings

    emulator, profile = (dig(cluster and cluster.cloud, key) or None for key in ("awsEmulator", "awsProfile"))
    if emulator and aws_profile:
        raise SailplaneError("this control plane emulates AWS, so --aws-profile cannot apply")
    return ProviderSettings(aws_emulator=emulator, aws_profile=aws_profile or profile)
