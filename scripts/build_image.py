"""Builds the container image, with no Docker daemon: conda-forge's Python and C library, and this project."""

import argparse
import asyncio
import gzip
import os
import shutil
import subprocess
import sys
import tarfile
import tempfile
from collections.abc import Callable, Sequence
from pathlib import Path
from typing import NoReturn

import rattler
from rattler.package.build_string import BuildString

from sailplane.builtin.table import emulators
from sailplane.errors import SailplaneError
from sailplane.oci import building
from sailplane.programs import downloads, pins

TAG = "localhost/sailplane:dev"
PROJECT = Path(__file__).parent.parent
HOME = "opt/sailplane"
PACKAGES = ("python 3.11.*", "libstdcxx", "ca-certificates", "tzdata")
# By processor, its name in wheels and compilers, and the packages that only its image has.
PROCESSORS = {
    "amd64": ("x86_64", ("sysroot_linux-64 2.34.*", "bash")),
    "arm64": ("aarch64", ("sysroot_linux-aarch64 2.34.*",)),
}
SITE = f"{HOME}/lib/python3.11/site-packages"
UNUSED = (
    "include",
    "share/man",
    "share/doc",
    "share/info",
    "share/locale",
    "share/terminfo",
    "conda-meta",
    "lib/python3.11/idlelib",
    "lib/python3.11/ensurepip",
)
CONFIG = {
    "os": "linux",
    "config": {
        "User": "65532:65532",
        "Entrypoint": ["python", "-P", "-m", "sailplane"],
        "Env": [
            f"PATH=/{HOME}/bin:/bin",
            f"SSL_CERT_FILE=/{HOME}/ssl/cacert.pem",
            f"PYTHONTZPATH=/{HOME}/share/zoneinfo",
            f"SAILPLANE_PROGRAMS_DIR=/{HOME}/programs",
            "SAILPLANE_CACHE_DIR=/cache/sailplane",
            "HOME=/tmp",
            "MALLOC_ARENA_MAX=2",
        ],
    },
}


async def system(root: Path, processor: str, more: Sequence[str]) -> None:
    home, subdir = root / HOME, pins.conda_subdir(f"linux_{processor}")
    machine, own_packages = PROCESSORS[processor]
    virtual = [
        rattler.GenericVirtualPackage(rattler.PackageName(name), rattler.Version(version), BuildString("0"))
        for name, version in (("__glibc", "2.34"), ("__unix", "0"), ("__linux", "5.14"))
    ]
    wanted = [*PACKAGES, *own_packages, *more]
    try:
        records = await rattler.solve(
            ["conda-forge"], wanted, platforms=[subdir, "noarch"], virtual_packages=virtual
        )
        await rattler.install(records, home, platform=rattler.Platform(subdir), show_progress=False)
    except Exception as error:  # rattler's errors have no common class.
        raise SailplaneError(
            f"cannot get the parts of the image for {processor} from conda-forge: {error}\n"
            "To build the release without that image, name the other processor in --processor"
        ) from error
    (root / "lib64").mkdir()
    (root / "lib").symlink_to("lib64")  # Arm's programs name their loader there.
    for library in (home / f"{machine}-conda-linux-gnu/sysroot/lib64").glob("*.so*"):
        if library.is_file():
            shutil.copy(library, root / "lib64")
    for loader in (home / f"{machine}-conda-linux-gnu/sysroot/lib").glob("ld-*.so*"):
        shutil.copy(loader, root / "lib64")
    # Wheels expect these libraries in the system's library folder.
    for name in ("libstdc++.so.6", "libgcc_s.so.1", "libz.so.1"):
        (root / "lib64" / name).symlink_to(f"../{HOME}/lib/{name}")
    for folder in ("bin", "etc", "tmp", "cache", f"{HOME}/programs"):
        (root / folder).mkdir()
    if (home / "bin/bash").exists():
        (root / "bin/sh").symlink_to(f"/{HOME}/bin/bash")
    (root / "etc/passwd").write_text("nonroot:x:65532:65532::/tmp:/bin/sh\n")
    for unused in (*(home / name for name in UNUSED), *home.glob("*-conda*-linux-gnu")):
        if not unused.is_symlink():
            shutil.rmtree(unused, ignore_errors=True)


def uv(*arguments: str | Path) -> None:
    subprocess.run([Path(sys.executable).with_name("uv"), "-q", *arguments], check=True)


def build_wheel(folder: Path) -> Path:
    uv("build", "--wheel", "--no-create-gitignore", "--out-dir", folder, PROJECT)
    return next(folder.glob("*.whl"))


def install(root: Path, processor: str, python: Path, *arguments: str | Path) -> None:
    """Install wheels into the image. `python` is a 3.11 that runs here, and its bytecode suits any processor."""
    platform = f"--python-platform={PROCESSORS[processor][0]}-manylinux_2_34"
    uv(
        *("pip", "install", "--python", python, "--prefix", root / HOME, platform),
        *("--only-binary=:all:", "--compile-bytecode", "--link-mode=copy", *arguments),
    )
    # The script that the installer wrote names the Python that ran it.
    (root / HOME / "bin/sailplane").write_text(
        f"#!/{HOME}/bin/python -P\nfrom sailplane.__main__ import main\nmain()\n"
    )


def python_for_installing() -> Path:
    if sys.version_info[:2] == (3, 11):
        return Path(sys.executable)
    prefix = PROJECT / "dist/python"
    if not (prefix / "bin/python").exists():
        virtual = rattler.VirtualPackage.detect()
        records = asyncio.run(rattler.solve(["conda-forge"], [PACKAGES[0]], virtual_packages=virtual))
        asyncio.run(rattler.install(records, prefix, show_progress=False))
    return prefix / "bin/python"


def layer(path: Path, members: dict[str, Path], skipped: tuple[str, ...] = ()) -> building.Layer:
    def owned_by_root(member: tarfile.TarInfo) -> tarfile.TarInfo | None:
        member.uid = member.gid = 0
        member.uname = member.gname = ""
        return None if member.name.startswith(skipped) else member

    with gzip.GzipFile(path, "wb", 1, mtime=0) as packed, tarfile.open(fileobj=packed, mode="w") as tar:
        for name, source in members.items():
            tar.add(source, name, filter=owned_by_root)
    return building.Layer.of(path)


def parser_of(description: str | None) -> argparse.ArgumentParser:
    parser = argparse.ArgumentParser(description=description)
    parser.add_argument(
        "--plugins",
        nargs="*",
        choices=list(emulators()),
        help="bake in cosign and these clouds' plugins; alone, AWS's",
    )
    parser.add_argument(
        "--with", dest="more", action="append", default=[], help="another package of conda-forge"
    )
    return parser


def build(
    processor: str, wheel: Path, given: argparse.Namespace, labels: dict[str, str]
) -> building.LocalImage:
    """Build the image for a processor. It runs none of the image's programs, so any Linux can build for any other."""
    if sys.platform != "linux":
        raise SailplaneError("the image can be built only on Linux. `uv build` makes the wheel anywhere")
    work, python, target = PROJECT / "dist/image" / processor, python_for_installing(), f"linux_{processor}"
    root, base, stamp = work / "root", work / "base.gz", work / "made-from"
    recipe = f"{(PROJECT / 'requirements.txt').read_text()}{Path(__file__).read_text()}{given.more}"
    if not stamp.exists() or stamp.read_text() != recipe:
        shutil.rmtree(work, ignore_errors=True)
        root.mkdir(parents=True)
        asyncio.run(system(root, processor, given.more))
        install(root, processor, python, "--constraint", PROJECT / "requirements.txt", wheel)
        layer(base, {each.name: each for each in sorted(root.iterdir())}, skipped=(f"{SITE}/sailplane",))
        stamp.write_text(recipe)
    for earlier in (root / SITE).glob("sailplane*"):
        shutil.rmtree(earlier)
    install(root, processor, python, "--no-deps", "--reinstall", "--no-cache", wheel)
    layers = [building.Layer.of(base)]
    if given.plugins is not None:
        clouds = [emulators()[name] for name in given.plugins or ["aws"]]
        plugins = [plugin for each in clouds for plugin in (each.plugin, *each.other_plugins.values())]
        wanted = (*(each.pin(target=target) for each in plugins), pins.cosign(target))
        # A copy in SAILPLANE_PROGRAMS_DIR is for this machine's processor.
        by_hand = "build without --plugins"
        programs = {
            f"{HOME}/programs/{pin.name}": asyncio.run(downloads.fetch_exactly(pin, by_hand))
            for pin in wanted
        }
        layers.append(layer(work / "programs.gz", programs))
    ours = sorted((root / SITE).glob("sailplane*"))
    layers.append(layer(work / "own.gz", {str(each.relative_to(root)): each for each in ours}))
    process = CONFIG["config"] | {"Labels": labels}
    image = building.LocalImage(CONFIG | {"architecture": processor, "config": process})
    for each in layers:
        image = image.with_layer(each)
    return image


def run_and_exit(main: Callable[[], None]) -> NoReturn:
    status = 0
    try:
        main()
    except (SailplaneError, subprocess.CalledProcessError) as error:
        print(f"error: {error}", file=sys.stderr)
        status = 1
    sys.stdout.flush()
    os._exit(status)  # rattler's threads can crash the interpreter while it shuts down.


def main() -> None:
    given = parser_of(__doc__).parse_args()
    with tempfile.TemporaryDirectory() as scratch:
        image = build(pins.this_platform().partition("_")[2], build_wheel(Path(scratch)), given, {})
    building.write_archive(image, PROJECT / "dist/image.tar", [TAG])
    print(f"dist/image.tar holds {TAG}")


if __name__ == "__main__":
    run_and_exit(main)
