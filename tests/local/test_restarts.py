"""`sailplane restart`, which replaces the controller and nothing else."""

import asyncio

import pytest

from sailplane.errors import SailplaneError
from sailplane.local import restarts
from sailplane.local.components import Component
from sailplane.local.launch import Launch, Options
from sailplane.local.state import Folder
from sailplane.local.supervisor import Supervisor

RUNNING = Launch(
    path="plane",
    programs={},
    emulate=("gcp",),
    workers=2,
    controller_flags=("--read-only", "--aws-profile=dev"),
    profiles={"aws": "dev"},
    ports={"metrics": 9000},
)


def test_the_new_flags_replace_the_old_and_the_rest_stays():
    wanted = Options(
        controller_flags=("--aws-profile=dev",), profiles={"aws": "dev"}, ports={"metrics": 9000}
    )
    launch = restarts.relaunch(RUNNING, wanted)
    assert (launch.controller_flags, launch.emulate) == (("--aws-profile=dev",), ("gcp",))
    stopped = restarts.relaunch(RUNNING, Options(controller=False))
    assert not stopped.controllers
    assert restarts.relaunch(stopped, wanted).controllers == ["controller-1", "controller-2"]


@pytest.mark.parametrize(
    ("wanted", "named"),
    [
        ({"profiles": {}}, "with --aws-profile dev"),
        ({"profiles": {"aws": "production"}}, "with --aws-profile dev"),
        ({"profiles": {"aws": "dev", "gcp": "default"}}, "without --gcp-profile"),
        ({"profiles": {"aws": "dev"}, "ports": {"metrics": 9001}}, "with --metrics-port 9000"),
        ({"profiles": {"aws": "dev"}, "namespace": "other"}, "with --namespace crossplane-system"),
    ],
)
def test_what_up_has_settled_cannot_change(wanted, named):
    with pytest.raises(SailplaneError, match=f"started {named},"):
        restarts.relaunch(RUNNING, Options(**wanted))


async def test_a_failure_reaches_the_one_who_asked(tmp_path):
    async def refuse(wanted):
        raise SailplaneError(f"no {wanted.controller_flags[0]}")

    folder = Folder(tmp_path)
    async with folder.claim():
        restarts.forget_requests(folder)
        asking = asyncio.create_task(restarts.request(folder, Options(controller_flags=("--debug",))))
        await asyncio.sleep(0)
        await restarts.answer_requests(folder, refuse)
        with pytest.raises(SailplaneError, match="no --debug"):
            await asking
    with pytest.raises(SailplaneError, match="stopped during the restart"):
        await restarts.request(folder, Options())


@pytest.mark.integration
async def test_a_controller_that_does_not_start_can_be_replaced_again(tmp_path):
    folder, healthy = Folder(tmp_path), {"emulator"}
    emulator, controller = (Component(name, ["sleep", "600"]) for name in ("emulator", "controller"))
    async with folder.claim():
        supervisor = Supervisor(folder, [emulator], healthy.__contains__, print)
        try:
            await supervisor.start({})
            await supervisor.replace([], [Component("controller", ["false"])])
            with pytest.raises(SailplaneError, match="sailplane logs controller"):
                await supervisor.start({})
            kept, failed = folder.read_run().processes
            assert failed.pid is None and failed.last_failure

            healthy.add("controller")
            await supervisor.replace(["controller"], [controller])
            await supervisor.start({})
            assert folder.read_run().processes[0] == kept
            assert not folder.read_run().processes[1].last_failure
        finally:
            await supervisor.stop()


def test_a_controller_comes_and_goes_while_kubernetes_runs_on(own_plane):
    def components():
        return {each["name"]: each["pid"] for each in own_plane.status()["components"] if each["healthy"]}

    assert "no control plane is running" in own_plane.sailplane("restart", check=False).stderr
    own_plane.up(bare=True)
    before = components()
    own_plane.sailplane("restart", "--read-only")
    assert components().items() > before.items()
    own_plane.sailplane("restart", "--no-controller")
    assert components() == before and own_plane.status()["healthy"]
