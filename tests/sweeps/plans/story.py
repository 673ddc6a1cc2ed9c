"""One seed's story: a world is set up, edited round by round, and deleted. Each step is planned, done and compared."""

import copy
import inspect
import json
import uuid
from collections import Counter
from contextlib import suppress

from sailplane.api.errors import NotFound
from sailplane.api.objects import annotations_of, dig, name_of, namespace_of
from tests.support import objects as k
from tests.support.waiting import eventually
from tests.sweeps.plans.edits import EDITS, Editor, NotPossibleError, Step
from tests.sweeps.plans.falsifying import falsified
from tests.sweeps.plans.observing import COMPOSITES, XRD, failure_of
from tests.sweeps.plans.oracle import ROLE, TOUCHED, Comparison
from tests.sweeps.plans.world import SECRET_PREFIX

_NO_PLAN = {"changes": [], "unknown": [], "driftUnchecked": []}
_PATIENCE = 60
"""For how many seconds the controllers may still bring about what the plan said."""


class Story:
    def __init__(self, stage, seed):
        self._stage, self._seed, self._editor = stage, seed, Editor(seed)
        self._chance = self._editor.chance
        self._applied, self._images, self._told = {}, {}, []
        self._state = stage.run(eventually(stage.observer.state_at_rest))
        self.counts = Counter()

    def tell(self, rounds):
        self._step("the world is set up")
        deck = []
        while self.counts["round"] < rounds:
            deck = deck or self._chance.sample(EDITS, len(EDITS))
            self._editor.touched.clear()
            with suppress(NotPossibleError):
                self._edit(deck)
        world = self._editor.world
        world.platforms, world.own, world.secrets = [], {}, {}
        self._step("everything is deleted")

    def _edit(self, deck):
        name, earlier = deck.pop(), copy.deepcopy(self._editor.world)
        script = getattr(self._editor, name)()
        names = [name]
        if not inspect.isgenerator(script):
            if deck and not inspect.isgeneratorfunction(getattr(Editor, deck[-1])):
                # Two edits that have nothing to do with each other share a round.
                with suppress(NotPossibleError):
                    script += f"; {getattr(self._editor, deck[-1])()}"
                    names.append(deck.pop())
            script = [script]
        for each in script:
            step = each if isinstance(each, Step) else Step(each)
            objects = self._composed_as(step.deletes) if step.deletes else self._definition_of(step.only)
            plan = self._round(f"{', '.join(names)}: {step.text}", objects, is_deletion=bool(step.deletes))
            if not step.is_meant_to_stop and self._answer(plan, earlier):
                break
            earlier = copy.deepcopy(self._editor.world)
        self.counts.update(f"edit {each}" for each in names)

    def _composed_as(self, role):
        found = {
            key: k.make(obj["apiVersion"], *key, namespace_of(obj))
            for key, obj in self._state.objects.items()
            if annotations_of(obj).get(ROLE) == role
        }
        if not found:
            raise NotPossibleError
        return found

    def _definition_of(self, platform):
        keys = (XRD, f"stacks.{platform}.example.org"), ("Configuration", platform)
        return {key: obj for key, obj in self._files().items() if key in keys}

    def _answer(self, plan, earlier):
        """Approves or undoes what has stopped, and tells whether there was anything. A hold may also stay."""
        stopped = [
            each for each in plan["changes"] if each["action"] in ("blocked", "hold") or each["approvals"]
        ]
        if not (stopped or plan["unknown"]):
            return False
        approvals = [approval for change in stopped for approval in change["approvals"][:1]]
        is_only_held = not plan["unknown"] and all(each["action"] == "hold" for each in stopped)
        if is_only_held and self._chance.random() < 0.25:
            return False
        if approvals and self._chance.random() < 0.6:
            plan = self._approve(approvals)
            self.counts["edit approve"] += 1
            if not (plan["unknown"] or any(each["action"] == "blocked" for each in plan["changes"])):
                return True
        self._editor.world = earlier
        self.counts["edit undo"] += 1
        for _ in ("delete", "apply"):
            if self._files() != self._applied:
                self._round("the edit is undone")
        return True

    def _approve(self, approvals):
        """Applies the annotations once. The next apply of those files takes them off, as the manual advises."""
        objects, files = {}, self._files()
        for each in approvals:
            key = each["kind"], each["name"]
            if claim := dig(self._state.objects[key], "spec", "claimRef"):
                key = claim["kind"], claim["name"]
            bare = k.make(each["apiVersion"], *key, each["namespace"])
            annotations = objects.setdefault(key, files.get(key, bare))["metadata"].setdefault(
                "annotations", {}
            )
            values = {*annotations.get(each["annotation"], "").split(","), each["value"]} - {""}
            annotations[each["annotation"]] = ",".join(sorted(values))
        return self._round(f"the approvals are given on {sorted(objects)}", objects)

    def _round(self, text, objects=None, *, is_deletion=False):
        self.counts["round"] += 1
        return self._step(f"round {self.counts['round']}, {text}", objects, is_deletion=is_deletion)

    def _files(self):
        return self._editor.world.files(self._publish)

    def _publish(self, name, objects):
        if (contents := json.dumps(objects)) not in self._images:
            pushing = self._stage.registry.push(f"team/{name}:v1.0.{len(self._images)}", *objects)
            self._images[contents] = self._stage.run(pushing)
        return self._images[contents]

    def _step(self, text, objects=None, *, is_deletion=False):
        """Deletes the files that have gone, if any have, and otherwise applies those that differ, or all."""
        self._told.append(text)
        files = self._files()
        gone = {} if objects else {key: obj for key, obj in self._applied.items() if key not in files}
        is_whole, is_saved = self._chance.random() < 0.2, self._chance.random() < 0.3
        changed = {key: obj for key, obj in files.items() if is_whole or obj != self._applied.get(key)}
        objects = objects or gone or changed or files
        try:
            plan, refused = self._plan_and_do(list(objects.values()), is_deletion or bool(gone), is_saved)
        except AssertionError as error:
            raise AssertionError(self._report(error)) from error.__cause__
        for key in objects.keys() - refused.keys():
            self._applied.pop(key, None)
            self._applied |= {key: objects[key]} if key in files else {}
        return plan

    def _plan_and_do(self, objects, is_deletion, is_saved):
        stage = self._stage
        plan = stage.plan(objects, is_deletion=is_deletion, is_saved=is_saved)
        assert SECRET_PREFIX not in json.dumps(plan), "The plan shows a Secret's value."
        # The last round may have been judged too early, or the plan may have written something.
        before = stage.run(stage.observer.state())
        late = list(Comparison(_NO_PLAN, self._state, before).disagreements())
        assert not late, "This happened after the previous round had ended:\n" + "\n".join(late)
        if is_saved and not plan["unknown"]:  # An incomplete plan cannot be applied.
            plan, refused = _with_approvals(plan), stage.apply_saved()
            self.counts["saved plan"] += 1
        else:
            refused = stage.delete(objects) if is_deletion else stage.apply(objects)
            edits = [each for each in plan["changes"] if each["kind"] == XRD and each["approvals"]]
            if edits and not is_deletion:
                plan, refused = self._let_through(plan, edits, before, refused), stage.apply(objects)
        self._compare(plan, before, refused)
        return plan, refused

    def _let_through(self, plan, edits, before, refused):
        """Checks that these edits of XRDs are stopped, and approves them. The plan shows what follows then."""
        stage = self._stage

        async def are_stopped():
            state = await stage.observer.state_at_rest()
            reasons = str([*refused.values(), *map(failure_of, state.objects.values())])
            for edit in edits:
                key, value = (XRD, edit["name"]), edit["approvals"][0]["value"]
                assert state.objects[key]["spec"] == before.objects[key]["spec"], f"{key} is not blocked"
                assert value in reasons, f"nothing asks for the plan's approval {value}: {reasons}"
            return True

        stage.run(eventually(are_stopped, _PATIENCE))
        for edit in edits:
            annotations = {each["annotation"]: each["value"] for each in edit["approvals"]}
            xrd = k.make("apiextensions.crossplane.io/v1", XRD, edit["name"])
            stage.run(k.patch(stage.kube, xrd, metadata={"annotations": annotations}))
            self.counts["approved edit of an XRD"] += 1
        through = {"action": "update", "approvals": []}
        changes = [each | through if each in edits else each for each in plan["changes"]]
        return plan | {"changes": changes, "approvalsAreGiven": True}

    def _compare(self, plan, before, refused):
        stage = self._stage

        async def agrees():
            after = await stage.observer.state_at_rest()
            schemas = {name_of(obj): obj["spec"] for obj in after.objects.values() if obj["kind"] == XRD}
            edited = {n for n, spec in schemas.items() if dig(before.objects.get((XRD, n)), "spec") != spec}
            if await self._touch(after, edited):
                after = await eventually(stage.observer.state_at_rest)
            comparison = Comparison(plan, before, after, refused)
            problems = list(comparison.disagreements())
            assert not problems, "\n".join(problems)
            return comparison

        try:
            comparison = stage.run(eventually(agrees, _PATIENCE))
        except AssertionError as error:
            raise AssertionError(str(error.__cause__).partition("\nassert ")[0]) from None
        for lie, wrong in falsified(plan, comparison):
            is_caught = any(Comparison(wrong, before, comparison.after, refused).disagreements())
            assert is_caught, f"The comparison would not notice a plan that {lie}."
            self.counts["false plan caught"] += 1
        self._state = comparison.after
        self.counts += comparison.counts()

    async def _touch(self, state, xrds):
        """Writes to the XRs of these XRDs, since Kubernetes stores a new default or prunes a field only then."""
        found = [
            obj
            for obj in state.objects.values()
            if obj["kind"] in COMPOSITES and f"stacks.{obj['apiVersion'].partition('/')[0]}" in xrds
        ]
        for obj in found:
            with suppress(NotFound):
                await k.patch(self._stage.kube, obj, metadata={"annotations": {TOUCHED: uuid.uuid4().hex}})
        return bool(found)

    def _report(self, error):
        return "\n".join(
            [
                f"Seed {self._seed}, {self._told[-1]}",
                str(error),
                "",
                *(f"  Before that: {each}" for each in self._told[:-1]),
                f"The last files and their plan are in {self._stage.folder}.",
                f"To repeat it: SAILPLANE_PLAN_SEEDS={self._seed} make sweep ONLY=plans_come_true",
            ]
        )


def _with_approvals(plan):
    """The plan as `apply --plan` carries it out."""
    further = plan["saved"]["changes"]
    replaced = {(each["kind"], each["name"], each["parent"]) for each in further}
    kept = [each for each in plan["changes"] if (each["kind"], each["name"], each["parent"]) not in replaced]
    return plan | {"changes": kept + further, "approvalsAreGiven": bool(plan["saved"]["approvals"])}
