"""Which cluster a command works on."""

import os
from collections.abc import Mapping
from dataclasses import replace
from pathlib import Path
from typing import TYPE_CHECKING

from sailplane.api.objects import dig
from sailplane.errors import SailplaneError
from sailplane.kube.config import ClusterConfig, in_cluster, load_kubeconfig
from sailplane.local.project_planes import plane_here
from sailplane.local.state import Folder, running_kubeconfig

if TYPE_CHECKING:
    from sailplane.managed.provider import ProviderSettings


def choose_cluster(
    kubeconfig: Path | None = None, context: str | None = None, folder: Path | None = None
) -> ClusterConfig:
    """Return the first of: the flags, $KUBECONFIG, a running embedded control plane, ~/.kube/config, in-cluster."""
    if folder is not None:
        if kubeconfig or context:
            raise SailplaneError("--dir and --kubeconfig or --context each choose a cluster; give only one")
        # A user who passes --dir means that control plane, so never fall back to a kubeconfig's cluster.
        if embedded := _embedded(folder):
            return embedded
        raise SailplaneError(f"no control plane is running in {folder}; start it with `sailplane up`")
    if named := kubeconfig or os.environ.get("KUBECONFIG"):
        return load_kubeconfig(named, context)
    if not context and (embedded := _embedded(None)):
        return embedded
    if not context and (stopped := plane_here()) and Folder.choose(None).path == stopped:
        raise SailplaneError(
            f"no control plane is running in {stopped}, which is the project's; "
            "start it with `sailplane project run`, or pass --kubeconfig or --context"
        )
    default = Path.home() / ".kube" / "config"
    if context or default.exists():
        return load_kubeconfig(default, context)
    if "KUBERNETES_SERVICE_HOST" in os.environ:
        return in_cluster()
    raise SailplaneError("found no cluster; start one with `sailplane up`, or pass --kubeconfig")


def cluster_to_change(
    kubeconfig: Path | None = None, context: str | None = None, folder: Path | None = None
) -> ClusterConfig:
    """Choose the cluster for a command that writes. Raise if it is unclear whether the embedded one is meant."""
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
    # $KUBECONFIG names another embedded control plane, as after `sailplane env --dir`, and the default one is stopped.
    if not (is_named or is_running) and Folder(Path(named).parent).holds_plane():
        return
    start = "" if is_running else "start it with `sailplane up` and "
    raise SailplaneError(
        f"this could be meant for {chosen.origin}, which $KUBECONFIG names, or for the control plane in "
        f'{own.path}. For the first, {others}; for the second, {start}run `eval "$(sailplane env)"`'
    )


def means_embedded(kubeconfig: Path | None, context: str | None, folder: Path | None) -> bool:
    """Whether the flags and the environment select the embedded control plane, even if it is stopped."""
    if kubeconfig or context or folder:
        return not (kubeconfig or context)
    own = Folder.choose(None)
    if named := os.environ.get("KUBECONFIG"):
        return Path(named) == own.kubeconfig
    return own.logs.exists() or not (Path.home() / ".kube" / "config").exists()


def _embedded(folder: Path | None) -> ClusterConfig | None:
    path = running_kubeconfig(folder)
    whose = "the project's" if path and path.parent == plane_here() else "the embedded"
    return replace(load_kubeconfig(path), origin=f"{whose} control plane", is_embedded=True) if path else None


def cloud_access(cluster: ClusterConfig | None, profiles: Mapping[str, str | None]) -> "ProviderSettings":
    """Return the provider settings for a command that calls a cloud directly, such as `plan` or `import`.

    `profiles` holds the user's --<family>-profile flags. They override the profiles that an embedded control plane
    records in its kubeconfig. If that control plane emulates the cloud, the emulator is used and a flag is an error.
    """
    from sailplane.builtin.table import FAMILIES, emulator_of
    from sailplane.managed.provider import CloudSettings, ProviderSettings

    clouds = {}
    for name in (family.name for family in FAMILIES):
        emulator, profile = (
            dig(cluster and cluster.cloud, name + key) or None for key in ("Emulator", "Profile")
        )
        if emulator and profiles.get(name):
            raise SailplaneError(
                f"this control plane emulates {emulator_of(name).title}, so --{name}-profile cannot apply"
            )
        clouds[name] = CloudSettings(emulator, profiles.get(name) or profile)
    return ProviderSettings(clouds=clouds)
