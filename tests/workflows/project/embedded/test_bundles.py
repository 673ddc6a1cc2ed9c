import os
import time

import pytest

from sailplane.api.packages import SOURCE
from sailplane.builtin.functions.embedded import bundles
from sailplane.errors import SailplaneError
from sailplane.oci.settings import RegistrySettings
from sailplane.pipeline.contract import Request, State, Transient
from sailplane.workflows.project.objects import function_of
from sailplane.workflows.render.offline import OfflineReader

HOUR = 3600


@pytest.fixture
def settings(tmp_path):
    return RegistrySettings(cache=tmp_path / "cache")


def stored(settings, text, idle=0, needs=()):
    digest = bundles.store({"a": text.encode()}, "python", "functions/a", settings, needs)
    folder = settings.section("modules") / "bundles" / digest
    os.utime(folder, (time.time() - idle,) * 2)
    return folder


def test_an_old_bundle_goes_unless_a_control_plane_has_it(settings, tmp_path):
    idle = bundles.KEPT_SECONDS + HOUR
    old, wheels, used, fresh = (
        stored(settings, *each) for each in (("o", idle), ("w", idle), ("u", idle), ("f",))
    )
    pinned = stored(settings, "p", idle, [wheels.name])
    (plane := tmp_path / "plane").mkdir()
    bundles.pin(plane, "garden", [old.name], settings)
    bundles.pin(plane, "garden", [pinned.name], settings)
    bundles.load(used.name, settings)
    bundles.remove_unused(settings, time.time())
    assert [each.exists() for each in (old, wheels, pinned, used, fresh)] == [False, True, True, True, True]
    plane.rmdir()
    bundles.remove_unused(settings, time.time())
    assert not pinned.exists()
    with pytest.raises(SailplaneError, match="not in this machine's cache"):
        bundles.load(pinned.name, settings)


def test_a_full_cache_loses_the_least_recently_used_but_none_in_use(settings, monkeypatch):
    folders = [stored(settings, f"{hours}" * 1000, hours * HOUR) for hours in (0, 1, 3, 4)]
    for most, kept in ((3500, 3), (0, 2)):
        monkeypatch.setattr(bundles, "MOST_BYTES", most)
        bundles.remove_unused(settings, time.time())
        assert [each for each in folders if each.exists()] == folders[:kept]


async def test_what_failed_is_made_again_and_what_succeeded_is_not(settings):
    calls = []

    async def make(folder):
        calls.append((folder / "a").write_text("a"))
        if len(calls) == 1:
            raise SailplaneError("no")

    with pytest.raises(SailplaneError):
        await bundles.made({"a": b""}, make, "go", "functions/a", settings)
    (digest,) = {await bundles.made({"a": b""}, make, "go", "functions/a", settings) for _ in range(2)}
    assert len(calls) == 2
    assert not bundles.load(digest, settings).is_confined


def test_a_digest_is_no_path(settings):
    with pytest.raises(SailplaneError):
        bundles.load(f"../bundles/{stored(settings, 'a').name}", settings)


async def test_a_function_whose_source_has_left_the_cache_is_tried_again(garden):
    function = function_of("shed", "example.org/shed:source")
    function["metadata"]["annotations"] = {SOURCE: "0" * 64}
    call = await garden.functions.for_composition("shed", OfflineReader([function]))
    with pytest.raises(Transient, match="Run `sailplane project run` again"):
        await call(Request(State(), State()))
