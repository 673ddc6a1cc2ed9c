"""How the time of a plan grows with the objects that it cannot reach, and with the XRs that it does.

The cluster grows by teams. Each has five objects: an XR with two SNS topics, a topic of its own and a ConfigMap.
"""

import asyncio
import json
import statistics
from itertools import pairwise

from benchmarks.fleet import DEFINITION, for_each, package, until_ready, widget
from benchmarks.harness import RUNS, report, throwaway_plane, timed
from benchmarks.networks import sizes
from sailplane.api.objects import Obj
from tests.composition import widgets
from tests.support import objects as k
from tests.support.aws import resource, with_aws
from tests.support.plane import Plane

OBJECTS_EACH, REPEATS = 5, 7
_TEMPLATE = """
apiVersion: meta.gotemplating.fn.crossplane.io/v1alpha1
kind: ExtraResources
requirements:
  shared: {apiVersion: v1, kind: ConfigMap, matchName: shared, namespace: default}
{{- range $n := until 2 }}
---
apiVersion: sns.aws.m.upbound.io/v1beta1
kind: Topic
metadata:
  annotations:
    gotemplating.fn.crossplane.io/composition-resource-name: topic-{{ $n }}
    {{- $arn := dig "status" "atProvider" "arn" "" (or (getComposedResource $ (print "topic-" $n)) dict) }}
    gotemplating.fn.crossplane.io/ready: "{{ if $arn }}True{{ else }}False{{ end }}"
spec:
  forProvider:
    region: us-east-1
    displayName: {{ $.observed.composite.resource.spec.note }}
    tags: {stage: STAGE}
{{- end }}
"""


def composition(stage: str) -> Obj:
    given = {
        "apiVersion": "gotemplating.fn.crossplane.io/v1beta1",
        "kind": "GoTemplate",
        "source": "Inline",
        "inline": {"template": _TEMPLATE.replace("STAGE", stage)},
    }
    return widgets.composition(pipeline=[{"step": "a", "functionRef": {"name": "f"}, "input": given}])


def topic(number: int, note: str = "first") -> Obj:
    return resource("Topic.sns", f"own-{number}", "default", displayName=note)


def settings(name: str, note: str = "first") -> Obj:
    return k.make("v1", "ConfigMap", name, "default", data={"note": note})


async def grow(plane: Plane, first: int, end: int) -> None:
    async with plane.client() as kube:

        async def team(number: int) -> None:
            await k.apply(kube, topic(number), settings(f"own-{number}"), widget(number))

        await until_ready(kube, end - first, lambda number: team(first + number))
        await for_each(end - first, lambda number: k.ready(kube, topic(first + number), timeout=900))


def plan(plane: Plane, obj: Obj, changes: int, *flags: str) -> None:
    found = json.loads(plane.sailplane("plan", "-f", "-", "-o", "json", *flags, stdin=json.dumps(obj)).stdout)
    assert sum(each["action"] != "none" for each in found["changes"]) == changes, found


def start(plane: Plane) -> None:
    plane.sailplane("up", "--emulate=aws", "--detach", "--poll-interval=24h")
    with_aws(plane, "sns")
    plane.apply(
        [package("function-go-templating"), DEFINITION, composition("a"), settings("shared")], "--wait"
    )


def run() -> None:
    xr = widget(0)
    xr["spec"]["note"] = "second"
    single = {
        "An edit of a topic": (topic(0, "second"), 1),
        "An edit of an XR": (xr, 3),
        "An edit of a ConfigMap": (settings("own-0", "second"), 1),
        "A new topic": (topic(-1), 1),
        "A new XR": (widget(-1), 3),
        "The deletion of a topic": (topic(0), 1, "--delete"),
    }
    teams, whole = sizes(10, 100, 300, 1000), {}
    few, many = (f"Among {OBJECTS_EACH * count} objects (s)" for count in (teams[0], teams[-1]))
    with throwaway_plane() as small, throwaway_plane() as large:
        start(small)
        start(large)
        asyncio.run(grow(small, 0, teams[0]))
        for before, count in pairwise([0, *teams]):
            asyncio.run(grow(large, before, count))
            whole[count] = statistics.median(
                timed(plan, large, composition("b"), 1 + 2 * count) for _ in range(RUNS)
            )
        for name, case in single.items():
            # The two clusters take turns, so that a change in the machine's speed affects both.
            pairs = [(timed(plan, small, *case), timed(plan, large, *case)) for _ in range(REPEATS)]
            report(name, [{few: first, many: second, "Ratio": second / first} for first, second in pairs])
    figures = {f"{count} XRs (s)": taken for count, taken in whole.items()}
    for before, count in pairwise(teams):
        each = (whole[count] - whole[before]) / (count - before)
        figures[f"Each further XR, from {before} to {count} (ms)"] = 1000 * each
    report("An edit of the Composition", [figures])
