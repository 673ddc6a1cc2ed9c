"""The programs that we run, at the versions that we test.

Linux on x86-64 gets conda-forge's builds, by the checksums below. Other platforms get each maker's own
download, except for the Kubernetes servers on macOS, which only conda-forge builds, and only for Arm.
"""

from dataclasses import dataclass

from sailplane.programs.platforms import this_machine
from sailplane.programs.sources import CondaBuild, CondaVersion, Pin, Release, Source

_KUBERNETES = "1.34.3"
_SERVERS = {name: f"bin/{name}" for name in ("kube-apiserver", "kube-controller-manager")}

_LINUX_64 = "linux_amd64"
_MAC_SUBDIRS = {"darwin_amd64": "osx-64", "darwin_arm64": "osx-arm64"}
PLATFORMS = (_LINUX_64, "linux_arm64", *_MAC_SUBDIRS)


def this_platform() -> str:
    """This machine as `GOOS_GOARCH`, which is how the makers name their downloads."""
    return this_machine().target


def conda_subdir(target: str) -> str:
    return {_LINUX_64: "linux-64", "linux_arm64": "linux-aarch64", **_MAC_SUBDIRS}.get(target, "")


@dataclass(frozen=True)
class PluginRelease:
    """The version of a Terraform plugin that a family is tested with, and where to download it."""

    name: str
    version: str
    conda_build: str
    conda_sha256: str
    releases: str
    """The URL of the folder that holds the publisher's own archives, as a template of `{name}` and `{version}`."""
    program: str = "{name}_v*"
    """A glob for the executable's file name."""

    def pin(self, version: str | None = None, target: str | None = None) -> Pin:
        """The download for a version and platform. An untested version is verified by its published checksum."""
        name, version, target = self.name, version or self.version, target or this_platform()
        programs = {name: f"**/{self.program.format(name=name)}"}
        if target == _LINUX_64 and version == self.version:
            file_name = f"{name}-{version}-{self.conda_build}.conda"
            return Pin(name, version, CondaBuild("linux-64", file_name, self.conda_sha256, programs))
        if target == _LINUX_64:
            return Pin(name, version, CondaVersion("linux-64", name, version, programs))
        base = f"{self.releases.format(name=name, version=version)}/{name}_{version}"
        key = f"{name}-{version}-{target}"
        release = Release(key, f"{base}_{target}.zip", f"{base}_SHA256SUMS", programs)
        return Pin(name, version, release if target in PLATFORMS else None)


def etcd(target: str) -> Pin:
    if target == _LINUX_64:
        sha256 = "0ecaf7feef2caa0eb0d9f7fb5054c40a54d269167020ec870f8697617361e8a4"
        build = CondaBuild("linux-64", "etcd-3.4.16-ha8f183a_0.tar.bz2", sha256, {"etcd": "bin/etcd"})
        return Pin("etcd", "3.4.16", build)
    version = "3.5.21"  # 3.4 does not support Arm.
    base = f"https://github.com/etcd-io/etcd/releases/download/v{version}"
    name = f"etcd-v{version}-{target.replace('_', '-')}"
    archive = f"{name}.zip" if target in _MAC_SUBDIRS else f"{name}.tar.gz"
    release = Release(name, f"{base}/{archive}", f"{base}/SHA256SUMS", {"etcd": "**/etcd"})
    return Pin("etcd", version, release if target in PLATFORMS else None)


def kubernetes_server(name: str, target: str) -> Pin:
    source: Source | None
    if target == _LINUX_64:
        sha256 = "631a0431adb3dde7c9599b4dc0f8b8b2c53d2c7bb3b1dc558f66adef0024c907"
        source = CondaBuild("linux-64", f"kubernetes-server-{_KUBERNETES}-h6950dcc_0.conda", sha256, _SERVERS)
    elif target == "darwin_arm64":
        source = CondaVersion(_MAC_SUBDIRS[target], "kubernetes-server", _KUBERNETES, _SERVERS)
    elif target == "darwin_amd64":
        source = None
    else:
        source = _kubernetes_release(name, target)
    return Pin(name, _KUBERNETES, source)


def kubectl(target: str) -> Pin:
    if target != _LINUX_64:
        return Pin("kubectl", _KUBERNETES, _kubernetes_release("kubectl", target))
    sha256 = "1d64241b9bc5bd6513094543b98e19ce80918b9df392cee6e001aebaafadcc8e"
    file_name = f"kubernetes-client-{_KUBERNETES}-h6950dcc_0.conda"
    return Pin("kubectl", _KUBERNETES, CondaBuild("linux-64", file_name, sha256, {"kubectl": "bin/kubectl"}))


def helm(target: str) -> Pin:
    version = "4.2.0"
    if target == _LINUX_64:
        sha256 = "3ffe57d53a8e727ac8c896efad0c2cd334bda2aa9d79332a0b63beccbbff693b"
        file_name = f"kubernetes-helm-{version}-h519d9b9_0.conda"
        return Pin("helm", version, CondaBuild("linux-64", file_name, sha256, {"helm": "bin/helm"}))
    url = f"https://get.helm.sh/helm-v{version}-{target.replace('_', '-')}.tar.gz"
    release = Release(f"helm-{version}-{target}", url, f"{url}.sha256sum", {"helm": "helm"})
    return Pin("helm", version, release if target in PLATFORMS else None)


def cosign(target: str) -> Pin:
    version, programs = "3.0.4", {"cosign": "**/cosign*"}
    if target == _LINUX_64:
        sha256 = "047e710de2ebe65c847d811f9f9d8cc39fec1ecca160ef2d38522bd5e825793b"
        build = CondaBuild("linux-64", f"cosign-{version}-ha1ccbab_0.conda", sha256, {"cosign": "bin/cosign"})
        return Pin("cosign", version, build)
    base, name = f"https://github.com/sigstore/cosign/releases/download/v{version}", target.replace("_", "-")
    url, checksums = f"{base}/cosign-{name}", f"{base}/cosign_checksums.txt"
    release = Release(f"cosign-{version}-{target}", url, checksums, programs)
    return Pin("cosign", version, release if target in PLATFORMS else None)


def _kubernetes_release(name: str, target: str) -> Release | None:
    url = f"https://dl.k8s.io/release/v{_KUBERNETES}/bin/{target.replace('_', '/')}/{name}"
    release = Release(f"{name}-{_KUBERNETES}-{target}", url, f"{url}.sha256", {name: name})
    return release if target in PLATFORMS else None


ETCD = etcd(this_platform())
KUBE_APISERVER = kubernetes_server("kube-apiserver", this_platform())
KUBE_CONTROLLER_MANAGER = kubernetes_server("kube-controller-manager", this_platform())
KUBECTL = kubectl(this_platform())
