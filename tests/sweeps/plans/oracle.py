"""Compares a plan's JSON with what really happened, in both directions. It uses none of the plan's code."""

import re
from collections import Counter
from dataclasses import dataclass, field
from fnmatch import fnmatchcase

from sailplane.api.conditions import is_true
from sailplane.api.objects import annotations_of, controller_of, dig, is_deleting, uid_of
from sailplane.formats import fieldpath
from tests.support.objects import external_name
from tests.sweeps.plans.kinds import KINDS
from tests.sweeps.plans.observing import COMPOSITES, State, failure_of
from tests.sweeps.plans.world import SECRET_PREFIX

LATER = "(known after apply)"
_HIDDEN = re.compile(r"\((sensitive|redacted)\)")
TOUCHED = "example.org/touched"
"""The test's own annotation, which no plan knows of."""

ROLE, _HELD_AS = "crossplane.io/composition-resource-name", "sailplane.dev/held-as"
_PARAMETERS = "spec.forProvider."
_NOTHING = (None, "", False, {}, [])
_BY_CONTROLLERS = re.compile(
    r"metadata\.(labels|annotations)\.(crossplane\.io/|pkg\.crossplane\.io/|example\.org/touched"
    r"|sailplane\.dev/(?!(approve-\w+|protect|protected-by|adopt|moved-from|disposable)$))"
    r"|spec\.(crossplane\.)?(claimRef|resourceRefs?|composition(Revision)?Ref|compositionUpdatePolicy)\b"
)
"""What the controllers write down for themselves. A plan need not show it, but what it shows must be true."""
_SERVER_DEFAULTS = (
    ("type", "Opaque"),
    ("spec.defaultCompositeDeletePolicy", "Background"),
    ("spec.compositeDeletePolicy", "Background"),
)
"""The same holds for these values, which the API server gives to a new object."""


@dataclass
class Outcome:
    """What happened to one object and its external resource."""

    key: tuple
    old: dict | None
    new: dict | None
    was: object
    """The external resource before, or None."""
    now: object
    refusal: str
    """Why the API server did not take the write, or ""."""
    may_stay: bool = False
    """Whether the plan updates it only to values that are known later, which may prove to be the present ones."""

    @property
    def is_managed(self):
        return self.key[0] in KINDS

    @property
    def parent(self):
        obj = self.new or self.old or {}
        if claim := dig(obj, "spec", "claimRef"):
            return f"{claim['kind']} {claim['namespace']}/{claim['name']}"
        owner, role = controller_of(obj), annotations_of(obj).get(ROLE)
        return f"{owner['kind']} {owner['name']}, as {role}" if owner and role else ""

    @property
    def failure(self):
        return self.refusal or failure_of(self.new)

    @property
    def has_new_failure(self):
        """A claim only repeats its XR's."""
        return bool(self.refusal) or (
            self.failure not in ("", failure_of(self.old)) and self.key[0] != "StackClaim"
        )

    @property
    def is_replaced(self):
        if not (self.was and self.now and self.old and self.new):
            return False
        # An object that waits for leave to adopt may have no external name yet.
        if external_name(self.old) not in (None, external_name(self.new)):
            return True
        identities = (
            (resource.birth, [resource.fields[key] for key in KINDS[self.key[0]].fixed])
            for resource in (self.was, self.now)
        )
        return next(identities) != next(identities)

    @property
    def has_moved(self):
        old, new = (annotations_of(each or {}).get(ROLE) for each in (self.old, self.new))
        return bool(old and new) and old != new

    @property
    def held_as(self):
        old, new = (annotations_of(each or {}).get(_HELD_AS) for each in (self.old, self.new))
        return None if old else new

    def actions(self):
        """Each with whether it reached a cloud."""
        old, new, was, now = self.old, self.new, self.was, self.now
        if self.refusal:
            return [("blocked", None)]
        if old and not new:
            return [("orphan", True)] if was and now else [("delete", bool(was))]
        if self.is_replaced or (old and uid_of(old) != uid_of(new)):
            return [("create", bool(now)), ("delete", bool(was))]
        if self.held_as:
            return [("hold", None)]
        if is_true(new, "Owned") and not is_true(old or {}, "Owned"):
            return [("adopt", True)]
        if was != now or (was and self.may_stay):
            return [("update" if was and now else "create" if now else "delete", True)]
        if (self.has_new_failure and self.key[0] not in COMPOSITES) or (
            is_deleting(new) and not is_deleting(old)
        ):
            return [("blocked", None)]
        if not old:
            return [("create", False)]
        if self.has_moved:
            return [("move", False)]
        return [("update", False)] if self.own_changes() else []

    def own_changes(self, *, all_=False):
        """The changed leaves of the object, without a managed resource's parameters."""
        old, new = (dict(_leaves(_comparable(each))) for each in (self.old, self.new))
        found = [
            (_plain(path), old.get(path), new.get(path))
            for path in old | new
            if old.get(path) != new.get(path)
        ]
        found = [each for each in found if not (self.is_managed and each[0].startswith(_PARAMETERS))]
        return [each for each in found if all_ or not _BY_CONTROLLERS.match(each[0])]


def _comparable(obj):
    metadata = {key: dig(obj, "metadata", key) for key in ("labels", "annotations")}
    rest = {key: value for key, value in (obj or {}).items() if key not in ("apiVersion", "kind", "status")}
    return rest | {"metadata": metadata}


def _leaves(value, path=()):
    """A list's item is known by its name if it has one, so that it stays the same when another is removed."""
    if isinstance(value, dict):
        for key, item in value.items():
            yield from _leaves(item, (*path, key))
    elif isinstance(value, list) and all(isinstance(each, dict) for each in value):
        for index, item in enumerate(value):
            yield from _leaves(item, (*path, (item.get("name") or item.get("step") or index,)))
    elif value is not None:
        yield path, value


def _plain(path):
    return ".".join(step if isinstance(step, str) else "#" for step in path)


def _claims_of(fields):
    """A plan's fields, as the path, the value before and the value after of each leaf."""
    for each in fields:
        at = tuple(fieldpath.parse(each["path"]))
        old, new = (dict(_leaves(each[side], at)) for side in ("before", "after"))
        for path in old | new:
            if old.get(path) != new.get(path) or _HIDDEN.search(str(new[path])):
                yield _plain(path), old.get(path), new.get(path)


@dataclass
class Comparison:
    plan: dict
    before: State
    after: State
    refused: dict = field(default_factory=dict)
    """By kind and name, why the API server did not take an object."""

    def disagreements(self):
        """Yields a sentence for each."""
        outcomes = self.outcomes()
        said = {each.key: [] for each in outcomes}
        for change in self.plan["changes"]:
            if change["action"] == "none":
                continue
            if len(meant := [each for each in outcomes if _is_about(change, each)]) == 1:
                said[meant[0].key].append(change)
            else:
                yield f"{_title(change)}: the plan says {change['action']}, and {len(meant)} objects fit"
        excused = set()
        for caveat in self.plan["unknown"]:
            failing = {each.key for each in outcomes if each.failure and _names(caveat["subject"], each)}
            excused |= failing
            if not failing:
                yield f"{caveat['subject']}: the plan is incomplete, but it does not fail: {caveat['reason']}"
        for outcome in outcomes:
            for problem in self._about(outcome, said[outcome.key], outcome.key in excused):
                yield f"{' '.join(outcome.key)} ({outcome.parent or 'no parent'}): {problem}"
        yield from self._in_the_clouds(outcomes)
        yield from (f"the plan's drift is unchecked: {each}" for each in self.plan["driftUnchecked"])

    def outcomes(self):
        found = []
        uncertain = {(each["kind"], each["name"]) for each in self.plan["changes"] if is_uncertain(each)}
        for key in sorted({*self.before.objects, *self.after.objects, *self.refused}):
            old, new = self.before.objects.get(key), self.after.objects.get(key)
            old, new = map(self._without_approvals, (old, new))
            old_name, new_name = (external_name(each or {}) for each in (old, new))
            was = self.before.resources.get((key[0], old_name or new_name))
            now = self.after.resources.get((key[0], new_name or old_name))
            found.append(Outcome(key, old, new, was, now, self.refused.get(key, ""), key in uncertain))
        return found

    def _without_approvals(self, obj):
        """Approvals that are given on the plan's word are no part of what it foretells."""
        if not (obj and self.plan.get("approvalsAreGiven")):
            return obj
        kept = {key: value for key, value in annotations_of(obj).items() if "/approve-" not in key}
        return obj | {"metadata": obj["metadata"] | {"annotations": kept}}

    def _about(self, outcome, changes, is_excused):
        real, planned = outcome.actions(), sorted(changes, key=lambda each: each["action"])
        is_blocked = [each["action"] for each in planned] == ["blocked"]
        if outcome.has_new_failure and not (is_excused or is_blocked or any(c["approvals"] for c in planned)):
            yield f"it fails, and the plan does not say so: {outcome.failure}"
        if is_blocked and outcome.failure and real in ([], [("update", False)]):
            return  # It was blocked before, or its own edit is stored and nothing follows from that.
        if is_excused and real == [("blocked", None)] and len(planned) <= 1:
            return
        if len(real) != len(planned) or any(
            action != change["action"] or in_cloud not in (None, change["inCloud"])
            for (action, in_cloud), change in zip(real, planned, strict=True)
        ):
            said = [(each["action"], each["inCloud"]) for each in planned]
            facts = outcome.failure or outcome.own_changes()[:3] or (outcome.was, outcome.now)
            yield f"the plan says {said}, and what happened is {real}: {facts}"
            return
        for change in planned:
            yield from self._details(outcome, change)

    def _details(self, outcome, change):
        action = change["action"]
        if action == "hold":
            yield from (
                f"it is held as {outcome.held_as}, and the plan's approval is {each['value']}"
                for each in change["approvals"]
                if each["annotation"].endswith("approve-deletion") and each["value"] != outcome.held_as
            )
        if action == "blocked":
            yield from (
                f"the plan's approval {each['value']} is not the one that it asks for: {outcome.failure}"
                for each in change["approvals"]
                if each["value"] not in outcome.failure
            )
        if action not in ("create", "adopt", "update", "move"):
            return
        if (action != "create" and outcome.has_moved) != any(
            " moves from " in each for each in change["notes"]
        ):
            yield f"whether it has moved is {outcome.has_moved}, and the plan's notes are {change['notes']}"
        claims = [each for each in _claims_of(change["fields"]) if not self._is_an_approval(each[0])]
        in_cloud = [
            each for each in claims if outcome.is_managed and each[0].startswith((_PARAMETERS, "status."))
        ]
        if change["inCloud"]:
            yield from self._cloud_fields(outcome, change, in_cloud)
        elif in_cloud:
            yield f"the plan has parameters that change in no cloud: {in_cloud}"
        if not (outcome.is_managed and (action == "create" or not outcome.old)):
            yield from self._own_fields(outcome, [each for each in claims if each not in in_cloud])

    def _is_an_approval(self, path):
        return self.plan.get("approvalsAreGiven") and "sailplane.dev/approve-" in path

    def _own_fields(self, outcome, claims):
        left = outcome.own_changes(all_=True)
        is_secret = outcome.key[0] == "Secret"
        for path, old, new in claims:
            for real in left:
                if real[0] == path and all(
                    self._fits(*pair, is_secret) for pair in ((old, real[1]), (new, real[2]))
                ):
                    left.remove(real)
                    break
            else:
                yield f"the plan says that {path} goes from {old!r} to {new!r}, and it does not"
        for path, old, new in left:
            if not (_BY_CONTROLLERS.match(path) or (not outcome.old and (path, new) in _SERVER_DEFAULTS)):
                yield f"{path} goes from {old!r} to {new!r}, and the plan does not say so"

    def _cloud_fields(self, outcome, change, claims):
        kind, is_new = KINDS[outcome.key[0]], change["action"] == "create"
        was, now = {} if is_new else outcome.was.fields, outcome.now.fields
        said = {path.removeprefix(_PARAMETERS): (old, new) for path, old, new in claims}
        if (
            not is_new
        ):  # An update puts right the drift that exists already, such as an edit that was blocked.
            drift = {
                path.removeprefix(_PARAMETERS): (old, new) for path, old, new in _claims_of(change["drift"])
            }
            said = {path: pair for path, pair in drift.items() if was.get(path) != now.get(path)} | said
        for path, (old, new) in said.items():
            if path in was | now or path.startswith(f"{kind.cloud.tags}."):
                real = was.get(path), now.get(path)
            elif is_new:  # The emulator's record has no such field, as with a region or an ID.
                real = (
                    None,
                    fieldpath.lookup(outcome.new, f"status.atProvider.{path.split('atProvider.')[-1]}"),
                )
            else:
                real = None, None
            is_unchanged = real[0] == real[1] and not is_new and LATER not in str(new)
            if is_unchanged or not (self._fits(old, real[0]) and self._fits(new, real[1])):
                yield f"the plan says that {path} goes from {old!r} to {new!r}, and the cloud has {real}"
        for path in (was | now).keys() - said.keys():
            unset = (*_NOTHING, kind.defaults.get(path)) if is_new else (was.get(path),)
            if now.get(path) not in unset and not (is_new and path.endswith("SecretRef")):
                yield f"{path} goes from {was.get(path)!r} to {now.get(path)!r}, and the plan does not say so"

    def _fits(self, said, real, is_secret=False):
        if is_secret and _HIDDEN.fullmatch(str(said)):
            return real is not None
        if not (isinstance(said, str) and (LATER in said or _HIDDEN.search(said))):
            return said == real or (said in _NOTHING and real in _NOTHING)
        # Only a value of something that is still to be made can be unknown, and only a Secret's can be hidden.
        may_be_later = any(each["action"] in ("create", "adopt") for each in self.plan["changes"])
        pattern = re.escape(_HIDDEN.sub("HIDDEN", said)).replace("HIDDEN", rf"{SECRET_PREFIX}-secret-\d+")
        pattern = pattern.replace(re.escape(LATER), ".+") if may_be_later else pattern
        return real not in _NOTHING and bool(re.fullmatch(pattern, str(real), re.DOTALL))

    def _in_the_clouds(self, outcomes):
        """What the objects do not account for: resources without one, and writes that leave no trace."""
        owned = {
            (each.key[0], external_name(obj)) for each in outcomes for obj in (each.old, each.new) if obj
        }
        before, after = self.before.resources, self.after.resources
        for key in (before | after).keys() - owned:
            if before.get(key) != after.get(key):
                yield f"{key}, which has no object, goes from {before.get(key)} to {after.get(key)}"
        net = {
            (action, *each.key)
            for each in outcomes
            for action, in_cloud in each.actions()
            if in_cloud and action != "orphan"
        }
        for action, *key in set(self.after.writes[len(self.before.writes) :]):
            # A new resource may be created before a value that it needs is known, and then be updated.
            covering = ("update", "create", "adopt") if action == "update" else (action,)
            if net.isdisjoint((each, *key) for each in covering):
                yield f"{' '.join(key)}: the controller sent a {action}, of which nothing is left"
        expected = {KINDS[kind].cloud.name for _, kind, _ in net}
        for cloud in self.after.calls.keys() - expected:
            if self.after.calls[cloud] != self.before.calls[cloud]:
                yield f"{cloud} got a write, although nothing changed there"

    def counts(self):
        """How often each action came true."""
        found = Counter()
        for outcome in self.outcomes():
            for action, in_cloud in outcome.actions():
                found[f"{action} in {KINDS[outcome.key[0]].cloud.name}" if in_cloud else action] += 1
            found["replacement"] += outcome.is_replaced
        afters = [each["after"] for change in self.plan["changes"] for each in change["fields"]]
        found["known later"] = sum(LATER in str(each) for each in afters)
        found["sensitive"] = sum(bool(_HIDDEN.search(str(each))) for each in afters)
        found["failure foretold"] = len(self.plan["unknown"])
        return +found


def is_uncertain(change):
    afters = [each["after"] for each in change["fields"] if each["path"].startswith(_PARAMETERS)]
    return change["action"] == "update" and bool(afters) and all(LATER in str(each) for each in afters)


def _title(change):
    return f"{change['kind']} {change['name']} ({change['parent'] or 'no parent'})"


def _is_about(change, outcome):
    """A name that will be generated is a pattern, and only the parent tells such objects apart."""
    if change["kind"] != outcome.key[0]:
        return False
    if "*" not in change["name"]:
        return change["name"] == outcome.key[1]
    is_named = fnmatchcase(outcome.key[1], change["name"]) and fnmatchcase(outcome.parent, change["parent"])
    return is_named and not outcome.old


def _names(subject, outcome):
    kind, _, name = subject.partition(" ")
    return kind == outcome.key[0] and fnmatchcase(outcome.key[1], name.rpartition("/")[2])
