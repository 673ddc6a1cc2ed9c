import os
import platform
import sys

import pytest

from sailplane import __main__ as entry
from sailplane.programs import pins, platforms
from sailplane.programs.platforms import Machine, why_no_control_plane, why_unsupported

WORKING = [
    Machine("linux", "amd64", (2, 28)),
    Machine("linux", "arm64", (2, 41)),
    Machine("darwin", "arm64", (13, 0)),
    Machine("darwin", "arm64", (26, 1)),
]


def pretend(monkeypatch, system, processor, macos="", glibc=None):
    def confstr(name):
        if glibc is None:
            raise OSError(22, "Invalid argument")
        return glibc

    monkeypatch.setattr(platform, "system", lambda: system)
    monkeypatch.setattr(platform, "machine", lambda: processor)
    monkeypatch.setattr(platform, "mac_ver", lambda: (macos, (), ""))
    monkeypatch.setattr(os, "confstr", confstr)


@pytest.mark.parametrize(
    ("reported", "machine"),
    [
        (("Linux", "x86_64", "", "glibc 2.36"), Machine("linux", "amd64", (2, 36))),
        (("Linux", "aarch64"), Machine("linux", "arm64")),
        (("Darwin", "arm64", "14.6.1"), Machine("darwin", "arm64", (14, 6))),
        (("Windows", "AMD64"), Machine("windows", "amd64")),
    ],
)
def test_a_machine_is_read_from_what_python_reports(monkeypatch, reported, machine):
    pretend(monkeypatch, *reported)
    assert platforms.this_machine() == machine


@pytest.mark.parametrize("machine", WORKING)
def test_a_machine_that_is_accepted_has_a_download_of_every_program(machine):
    assert why_unsupported(machine) is None and why_no_control_plane(machine) is None
    assert pins.kubernetes_server("kube-apiserver", machine.target).source
    assert all(pin(machine.target).source for pin in (pins.etcd, pins.kubectl, pins.helm, pins.cosign))


@pytest.mark.parametrize(
    ("machine", "words"),
    [
        (Machine("windows", "amd64"), "WSL 2"),
        (Machine("msys_nt-10.0", "amd64"), "WSL 2"),
        (Machine("freebsd", "amd64"), "this is freebsd on amd64"),
        (Machine("linux", "armv7l", (2, 36)), "this is linux on armv7l"),
        (Machine("linux", "amd64"), "musl"),
        (Machine("linux", "arm64", (2, 9)), "needs glibc 2.28 or later, and this Linux has glibc 2.9"),
        (Machine("darwin", "arm64", (12, 7)), "needs macOS 13 or later, and this is 12.7"),
    ],
)
def test_a_machine_without_wheels_is_told_why(machine, words):
    assert words in why_unsupported(machine)
    assert why_no_control_plane(machine) == why_unsupported(machine)


@pytest.mark.parametrize("version", [(13, 7), (10, 16)])
def test_an_intel_mac_installs_but_has_no_servers(version):
    mac = Machine("darwin", "amd64", version)
    assert why_unsupported(mac) is None
    assert "`sailplane render`, `validate` and `test` work here" in why_no_control_plane(mac)
    assert pins.kubernetes_server("kube-apiserver", mac.target).source is None


def test_on_windows_every_command_names_wsl(monkeypatch):
    pretend(monkeypatch, "Windows", "AMD64")
    monkeypatch.setattr(sys, "platform", "win32")
    with pytest.raises(SystemExit, match="WSL 2"):
        entry.main()
