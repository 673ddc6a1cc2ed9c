"""Another team's stuck object, and the record of followers that the real controllers keep."""

import asyncio
import re
from pathlib import Path

from sailplane.api.followers import FOLLOWERS, may_follow
from sailplane.api.kinds import CONFIG_MAP
from sailplane.api.objects import GVK
from sailplane.formats.yaml import read_documents
from tests.support import objects as k
from tests.support.aws import NAMESPACE, with_aws
from tests.support.packages import install
from tests.support.planning import actions, planned


def case(name, unique):
    text = (Path(__file__).parent / "unrelated" / name).read_text()
    text = re.sub(r"name: (local|someone-elses|absent|copy|lonely)\b", rf"name: \1-{unique}", text)
    return [each.value for each in read_documents(text.encode(), name)]


async def test_a_stuck_object_joins_only_the_plan_that_brings_what_it_waits_for(plane, kube, unique):
    await asyncio.to_thread(with_aws, plane, "sqs")
    await install(kube, "provider-kubernetes")
    config, stuck = await k.apply(kube, *case("stuck.yaml", unique))
    await k.condition(kube, stuck, "Synced", "False", f"absent-{unique}")
    await asyncio.to_thread(plane.apply, case("queue.yaml", unique), "--wait")

    (queue,) = case("queue-changed.yaml", unique)
    awaited = k.make("v1", "ConfigMap", f"absent-{unique}", "kube-public", data={"a": "1"})
    unrelated, related = await asyncio.gather(planned(plane, queue), planned(plane, awaited))
    assert actions(unrelated) == [("Queue", "update")]
    assert actions(related) == [("ConfigMap", "create"), ("Object", "create")]

    facts = set((await kube.get(CONFIG_MAP, FOLLOWERS, NAMESPACE))["data"])
    assert may_follow(facts, GVK.of(stuck), CONFIG_MAP, f"absent-{unique}")
    await k.delete(kube, stuck, queue, config)
