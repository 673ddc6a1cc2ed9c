"""What a team does to its files. Every choice comes from the story's seed."""

import itertools
import random
from typing import NamedTuple

from tests.sweeps.plans.kinds import PARAMETER, SUBNET, VPC, WITH_DATA, WITHOUT_DATA
from tests.sweeps.plans.world import (
    FUNCTIONS,
    PROVIDERS,
    SECRET_PREFIX,
    TEMPLATE_SOURCES,
    TRANSFORMS,
    Part,
    Platform,
    World,
)

_REQUIRED = {
    "ConfigMap": ("config",),
    "EnvironmentConfig": ("environment",),
    "Secret": ("secret", "digest"),
}
"""By the kind of a required object, the sources that read it."""


class Step(NamedTuple):
    """A round that needs more than its description."""

    text: str
    is_meant_to_stop: bool = False
    """Whether the edit itself goes on from a blocked change. Otherwise the story approves or undoes that."""
    deletes: str = ""
    """The name of a Composition's part. Its objects are deleted, although no file has them."""
    only: str = ""
    """A platform's name. Its XRD or Configuration is applied alone, and the other files follow later."""


class NotPossibleError(Exception):
    """The world has nothing that the edit applies to. It is raised before anything is changed."""


class Editor:
    """Each method of `EDITS` changes the world, and returns a description.

    One that takes several rounds is a generator, which yields the description of each round.
    """

    def __init__(self, seed):
        self.chance, self._numbers = random.Random(seed), itertools.count(1)
        self.world = World(f"w{seed}")
        self.touched = set()
        """The names of the platforms that this round has edited. Two edits of one would race in the cluster."""
        scopes = self.chance.sample(["LegacyCluster", "Cluster", "Namespaced"], 3)
        styles = [True, False, self.chance.random() < 0.5]
        for number, (scope, uses_templates) in enumerate(zip(scopes, styles, strict=True)):
            fields = {self._name("f"): default for default in (None, None, self._value())}
            platform = Platform(f"{self.world.name}p{number}", scope, uses_templates, number == 2, fields)
            platform.required = {kind: self._content(kind) for kind in self._required_kinds(platform)}
            cloud = (seed + number) % 3
            for kind in (WITHOUT_DATA[cloud], WITH_DATA[cloud], self._pick(WITHOUT_DATA + WITH_DATA)):
                platform.parts.append(self._composed(platform, kind))
            self._add_xr(platform)
            self.world.platforms.append(platform)
        self._own(self._pick(WITH_DATA))

    def _pick(self, choices, *, but=()):
        if not (choices := [each for each in choices if each not in but]):
            raise NotPossibleError
        return self.chance.choice(choices)

    def _name(self, prefix):
        return f"{prefix}{next(self._numbers)}"

    def _value(self):
        return self._name("v")

    def _content(self, kind):
        return self._name(f"{SECRET_PREFIX}-secret-") if kind == "Secret" else self._value()

    def _platform(self, test=lambda _: True):
        platform = self._pick(p for p in self.world.platforms if p.name not in self.touched and test(p))
        self.touched.add(platform.name)
        return platform

    def _required_kinds(self, platform):
        return list(_REQUIRED) if platform.uses_templates else ["EnvironmentConfig"]

    def _source(self, platform):
        lookups = TEMPLATE_SOURCES if platform.uses_templates else ("environment",)
        return self._pick(
            [
                ("text", self._value()),
                *(("spec", name) for name in platform.fields),
                *((name,) for name in lookups),
                *(("later", name) for name in self.chance.sample(list(TRANSFORMS), 2)),
            ]
        )

    def _field(self, platform):
        """One that the Composition reads, if there is one."""
        return self._pick(
            [each for each in platform.fields if ("spec", each) in platform.sources] or platform.fields
        )

    def _part(self, name, kind):
        parameters = {key: self._pick(values) for key, values in kind.fixed.items()}
        parameters |= {key: self._pick(v) for key, v in kind.settings.items() if self.chance.random() < 0.6}
        return Part(name, kind, parameters)

    def _composed(self, platform, kind):
        part = self._part(self._name("part"), kind)
        part.tags = {key: self._source(platform) for key in self.chance.sample("abcd", 3)}
        part.suffix = self._name("s") if kind.is_named and self.chance.random() < 0.5 else ""
        part.awaits_id = self.chance.random() < 0.5
        if platform.uses_templates and platform.parts and self.chance.random() < 0.5:
            part.only_if = self._pick([("config",), ("secret",), *(("spec", f) for f in platform.fields)])
        if kind.holds_data and self.chance.random() < 0.2:
            part.annotations["sailplane.dev/disposable"] = "true"
        return part

    def _add_xr(self, platform):
        name = self._name(f"{platform.name}x")
        platform.xrs[name] = {each: self._value() for each in platform.fields if self.chance.random() < 0.5}
        return name

    def _own(self, kind):
        part = self._part(self._name(f"{self.world.name}m"), kind)
        part.tags = {"a": ("text", self._value())}
        self.world.own[part.name] = part
        return part

    def _an_own(self, test=lambda _: True):
        part = self._pick(p for p in self.world.own.values() if p.name not in self.touched and test(p))
        self.touched.add(part.name)
        return part

    def _a_part(self, test=lambda _: True):
        platform = self._platform(lambda each: each.xrs and any(map(test, each.parts)))
        return platform, self._pick(filter(test, platform.parts))

    def _change_setting(self, part):
        key = self._pick(part.kind.settings)
        if (value := self._pick([None, *part.kind.settings[key]], but=[part.parameters.get(key)])) is None:
            del part.parameters[key]
        else:
            part.parameters[key] = value
        return f"{part.name} gets {key}={value}"

    def _change_fixed(self, part):
        key = self._pick(part.kind.fixed)
        part.parameters[key] = self._pick(part.kind.fixed[key], but=[part.parameters[key]])
        return f"{part.name} gets {key}={part.parameters[key]}"

    # XRDs

    def xrd_default(self):
        platform = self._platform(lambda each: each.fields)
        name = self._field(platform)
        is_removed = platform.fields[name] and self.chance.random() < 0.4
        platform.fields[name] = None if is_removed else self._value()
        return f"{platform.name}: {name} defaults to {platform.fields[name]}"

    def xrd_new_field(self):
        platform, part = self._a_part()
        platform.fields[name := self._name("f")] = self._value()
        part.tags[self._pick("abcd")] = "spec", name
        yield f"{platform.name}: {name} is new, has a default, and {part.name} uses it"

    def xrd_dropped_field(self):
        platform = self._platform(lambda each: each.fields)
        del platform.fields[name := self._field(platform)]
        is_alone = self.chance.random() < 0.6
        text = f"{platform.name} loses {name}, {'before' if is_alone else 'together with'} its XRs' files"
        yield Step(text, only=platform.name if is_alone else "")

    # Compositions

    def composition_tag(self):
        platform, part = self._a_part()
        part.tags[key := self._pick("abcd")] = self._source(platform)
        return f"{platform.name}: {part.name} gets its tag {key} from {part.tags[key]}"

    def composition_dropped_tag(self):
        platform, part = self._a_part(lambda each: each.tags)
        del part.tags[key := self._pick(part.tags)]
        return f"{platform.name}: {part.name} loses its tag {key}"

    def composition_setting(self):
        platform, part = self._a_part(lambda each: each.kind.settings)
        return f"{platform.name}: {self._change_setting(part)}"

    def composition_fixed_field(self):
        platform, part = self._a_part(lambda each: each.kind.fixed)
        return f"{platform.name}: {self._change_fixed(part)}"

    def composition_add(self):
        platform = self._platform(lambda each: len(each.parts) < 5)
        platform.parts.append(part := self._composed(platform, self._pick(WITHOUT_DATA + WITH_DATA)))
        return f"{platform.name} gets the {part.kind.name} {part.name}"

    def composition_add_source(self):
        platform = self._platform(lambda each: 0 < len(each.parts) < 5)
        user, transform = self._pick(platform.parts), self._pick(TRANSFORMS)
        user.tags[self._pick("abcd")] = "later", transform
        platform.parts.insert(0, part := self._composed(platform, self._pick(WITHOUT_DATA)))
        return f"{platform.name}: {user.name} gets the ID of the new {part.name}, {transform}"

    def composition_drop(self):
        platform = self._platform(lambda each: len(each.parts) > 1)
        platform.parts.remove(part := self._pick(platform.parts))
        return f"{platform.name} drops the {part.kind.name} {part.name}"

    def composition_drop_data(self):
        platform, part = self._a_part(lambda each: each.kind.holds_data and not each.only_if)
        if len(platform.parts) == 1:
            raise NotPossibleError
        platform.parts.remove(part)
        return f"{platform.name} drops the {part.kind.name} {part.name}"

    def composition_rename(self):
        platform, part = self._a_part()
        old, part.name = part.name, self._name("part")
        part.annotations.pop("sailplane.dev/moved-from", None)
        return f"{platform.name} renames the {part.kind.name} {old} to {part.name}"

    def composition_declared_rename(self):
        platform, part = self._a_part()
        old, part.name = part.name, self._name("part")
        part.annotations["sailplane.dev/moved-from"] = old
        return f"{platform.name} renames the {part.kind.name} {old} to {part.name}, and says so"

    def composition_other_function(self):
        platform = self._platform(lambda each: not each.uses_templates)
        platform.uses_templates = True
        return f"{platform.name} changes from patches to a template"

    # Required objects

    def _edit_required(self, kind):
        platform = self._platform(lambda each: each.xrs and kind in self._required_kinds(each))
        yield from self._using(platform, kind)
        platform.required[kind] = self._content(kind)
        yield f"{platform.name}: its {kind} gets another value"

    def _delete_required(self, kind):
        platform = self._platform(lambda each: each.xrs and kind in each.required)
        yield from self._using(platform, kind)
        del platform.required[kind]
        yield f"{platform.name}: its {kind} is deleted"

    def _using(self, platform, kind):
        """Adds a round that makes the Composition read the object, unless it does already."""
        if not any(source[0] in _REQUIRED[kind] for source in platform.sources):
            platform.parts[0].tags["e"] = (self._pick(_REQUIRED[kind]),)
            yield f"{platform.name} begins to use its {kind}"

    def required_config_map(self):
        yield from self._edit_required("ConfigMap")

    def required_environment(self):
        yield from self._edit_required("EnvironmentConfig")

    def required_secret(self):
        yield from self._edit_required("Secret")

    def delete_config_map(self):
        yield from self._delete_required("ConfigMap")

    def delete_environment(self):
        yield from self._delete_required("EnvironmentConfig")

    def delete_secret(self):
        yield from self._delete_required("Secret")

    # Packages. Any edit of a packaged platform's XRD or Composition is an upgrade of its Configuration too.

    def _bump(self, name, versions):
        self.world.versions[name] = self._pick(versions[name], but=[self.world.versions[name]])
        return f"{name} goes to {self.world.versions[name]}"

    def package_configuration(self):
        self.touched |= {each.name for each in self.world.platforms if not each.is_packaged}
        return self._pick([self.composition_add, self.composition_drop, self.composition_tag])()

    def package_function(self):
        yield self._bump(self._pick(FUNCTIONS), FUNCTIONS)

    def package_function_behaviour(self):
        platform = self._platform(
            lambda each: each.uses_templates and each.xrs and "ConfigMap" in each.required
        )
        if ("context",) not in platform.parts[0].tags.values():
            platform.parts[0].tags["f"] = ("context",)
            yield f"{platform.name} begins to read its context"
        yield self._bump("function-go-templating", FUNCTIONS)

    def package_provider(self):
        yield self._bump(self._pick(PROVIDERS), PROVIDERS)

    # XRs and claims

    def xr_new(self):
        return f"{self._add_xr(self._platform(lambda each: len(each.xrs) < 3))} is new"

    def xr_field(self):
        platform = self._platform(lambda each: each.xrs and each.fields)
        name, key = self._pick(platform.xrs), self._field(platform)
        if platform.xrs[name].pop(key, None) is None or self.chance.random() < 0.5:
            platform.xrs[name][key] = self._value()
        return f"{name} gets {key}={platform.xrs[name].get(key)}"

    def delete_xr(self):
        platform = self._platform(lambda each: each.xrs)
        del platform.xrs[name := self._pick(platform.xrs)]
        yield f"{name} is deleted"
        if not platform.xrs:
            yield f"{self._add_xr(platform)} is new"

    def delete_protected_xr(self):
        platform = self._platform(lambda each: each.xrs)
        key = platform.kinds[-1], (name := self._pick(platform.xrs))
        self.world.annotations[key] = {"sailplane.dev/protect": "true"}
        yield f"{name} is protected"
        values = platform.xrs.pop(name)
        yield Step(f"{name} is deleted in vain", is_meant_to_stop=True)
        platform.xrs[name] = values
        del self.world.annotations[key]
        yield f"{name} is no longer protected"

    # Managed resources

    def own_new(self):
        part = self._own(self._pick(WITHOUT_DATA + WITH_DATA))
        self.touched.add(part.name)
        return f"the {part.kind.name} {part.name} is new"

    def own_tags(self):
        part = self._an_own()
        part.tags = {key: ("text", self._value()) for key in self.chance.sample("abc", self._pick([1, 2]))}
        return f"{part.name} gets other tags"

    def own_setting(self):
        return self._change_setting(self._an_own(lambda each: each.kind.settings))

    def own_fixed_field(self):
        return self._change_fixed(self._an_own(lambda each: each.kind.fixed))

    def own_secret(self):
        part = self._own(PARAMETER)
        part.parameters["valueSecretRef"] = {"namespace": "team", "name": part.name, "key": "value"}
        self.world.secrets[part.name] = self._content("Secret")
        yield f"the Parameter {part.name} is new, with its Secret"
        self.world.secrets[part.name] = self._content("Secret")
        yield f"the Secret of {part.name} gets another value"

    def delete_own(self):
        part = self._an_own()
        del self.world.own[part.name]
        yield f"the {part.kind.name} {part.name} is deleted"

    def delete_composed(self):
        platform, part = self._a_part(lambda each: not each.only_if)
        yield Step(
            f"{platform.name}: the {part.kind.name} objects of {part.name} are deleted", deletes=part.name
        )

    def delete_in_use(self):
        vpc, subnet = self._own(VPC), self._own(SUBNET)
        subnet.parameters["vpcIdRef"] = {"name": vpc.name}
        yield f"the VPC {vpc.name} is new, with the subnet {subnet.name}"
        if self.chance.random() < 0.5:
            del self.world.own[vpc.name]
            yield Step(f"{vpc.name} is deleted before its subnet", is_meant_to_stop=True)
        self.world.own.pop(vpc.name, None)
        del self.world.own[subnet.name]
        yield f"{vpc.name} and {subnet.name} go"

    def orphan_and_adopt(self):
        part = self._own(self._pick(WITH_DATA))
        part.spec = self._pick(
            [{"deletionPolicy": "Orphan"}, {"managementPolicies": ["Observe", "Create", "Update"]}]
        )
        yield f"the {part.kind.name} {part.name} is new, with {part.spec}"
        del self.world.own[part.name]
        yield f"{part.name} is deleted"
        self.world.own[part.name], part.spec = part, {}
        if self.chance.random() < 0.5:
            yield Step(f"{part.name} comes back, without leave to adopt", is_meant_to_stop=True)
        part.annotations["sailplane.dev/adopt"] = "true"
        yield f"{part.name} adopts its former resource"


EDITS = [name for name in vars(Editor) if not name.startswith("_")]
