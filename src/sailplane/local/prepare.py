"""Prepares a locked folder for a start: checks, downloads, ports and credentials."""

import asyncio
import json
import os
import shlex
import shutil
import sys
from collections.abc import Callable, Mapping
from pathlib import Path
from typing import Any

import msgspec

from sailplane.errors import SailplaneError
from sailplane.local import pki
from sailplane.local.environment import Emulator
from sailplane.local.launch import CONTROLLER, EMULATOR, RBAC_MANAGER, Launch, Options, emulator_name
from sailplane.local.ports import choose_ports
from sailplane.local.state import Folder, State
from sailplane.programs import pins
from sailplane.programs.downloads import fetch
from sailplane.programs.folders import write_private

# etcd preallocates two write-ahead log files of 64 MB each.
MIN_FREE_BYTES = 200_000_000


def disk_problem(folder: Folder) -> str | None:
    free = shutil.disk_usage(folder.path).free
    if free >= MIN_FREE_BYTES:
        return None
    return (
        f"the disk that holds {folder.path} is full: {free // 10**6} MB are left and "
        f"{MIN_FREE_BYTES // 10**6} MB are needed; free some space, or choose another folder with --dir"
    )


async def prepare(
    folder: Folder, options: Options, emulators: dict[str, Emulator], say: Callable[[str], None]
) -> Launch:
    before = folder.read_state()
    _check_same_clouds(folder, before, options)
    if problem := disk_problem(folder):
        raise SailplaneError(problem)
    programs = await fetch_programs(options, emulators)

    old_ports = before.ports if before else {}
    names = [*options.port_names, *(emulator_name(cloud, emulators[cloud]) for cloud in options.emulate)]
    ports = choose_ports(names, old_ports, options.ports)
    for name, old in old_ports.items():
        if name not in options.ports and ports.get(name, old) != old:
            hint = "; run `sailplane env` again" if name.startswith(("kube-apiserver", EMULATOR)) else ""
            say(f"Port {old} is in use, so {name} moves to {ports[name]}{hint}.")

    settled: dict[str, Any] = msgspec.structs.asdict(options) | {"ports": ports}
    launch = Launch(**settled, path=str(folder.path), programs=programs, emulators=emulators)
    with folder.explaining_errors():
        folder.write_state(_next_state(before, options, ports))
        pki.issue_credentials(launch)
        _link(folder.bin / "kubectl", programs["kubectl"])
        _offer_helm(folder.fallback_bin / "helm")
        if options.audit:
            write_private(folder.path / "audit-policy.json", _audit_policy(launch))
    return launch


def _check_same_clouds(folder: Folder, before: State | None, options: Options) -> None:
    """A cloud may join an emulated folder, but none may change between emulated and real."""
    if before is None:
        if (folder.path / "etcd").exists():
            raise SailplaneError(
                f"{folder.path} has lost its state.json, which says whether its objects are for an emulated "
                "cloud or a real one; restore it, or choose another folder with --dir"
            )
    elif dropped := ",".join(each for each in before.emulated if each not in options.emulate):
        raise SailplaneError(
            f"{folder.path} was made with --emulate {dropped}, and without it its objects would be "
            f"created in the real cloud; add --emulate {dropped}, or choose another folder with --dir"
        )
    elif real := ",".join(each for each in options.emulate if not before.emulate or each in before.real):
        raise SailplaneError(
            f"{folder.path} was made for the real cloud, and under --emulate {real} its objects would "
            f"lose track of their resources; omit --emulate {real}, or choose another folder with --dir"
        )


def _next_state(before: State | None, options: Options, ports: dict[str, int]) -> State:
    real = {*(before.real if before else ()), *options.profiles} if options.emulate else set()
    return State(",".join(options.emulate) or None, ports, real=tuple(sorted(real)))


async def fetch_programs(options: Options, emulators: Mapping[str, Emulator]) -> dict[str, str]:
    wanted = [pins.ETCD, pins.KUBE_APISERVER, pins.KUBE_CONTROLLER_MANAGER, pins.KUBECTL]
    for cloud in options.emulate if options.controller else ():
        plugins = {cloud: emulators[cloud].plugin, **emulators[cloud].other_plugins}
        wanted += [plugin.pin(options.plugin_versions.get(family)) for family, plugin in plugins.items()]
    tasks = {pin.name: asyncio.create_task(fetch(pin)) for pin in wanted}
    try:
        await asyncio.gather(*tasks.values())
    finally:
        for task in tasks.values():
            task.cancel()
        await asyncio.gather(*tasks.values(), return_exceptions=True)
    return {name: str(task.result()) for name, task in tasks.items()}


def _link(link: Path, target: str) -> None:
    link.unlink(missing_ok=True)
    link.symlink_to(target)


def _offer_helm(script: Path) -> None:
    """Write a script that stands in for helm, so that only those who use helm download it."""
    script.parent.mkdir(exist_ok=True)
    command = shlex.join([sys.executable, "-P", "-m", "sailplane.programs.helm"])
    write_private(script, os.fsencode(f'#!/bin/sh\nexec {command} "$@"\n'))
    script.chmod(0o700)


def _audit_policy(launch: Launch) -> bytes:
    users = [launch.user(CONTROLLER), launch.user(RBAC_MANAGER)]
    policy = {
        "apiVersion": "audit.k8s.io/v1",
        "kind": "Policy",
        "omitStages": ["RequestReceived"],
        "rules": [{"level": "Metadata", "users": users}],
    }
    return json.dumps(policy).encode()
