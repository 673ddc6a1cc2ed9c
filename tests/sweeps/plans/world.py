"""A team's files, as a model that is easy to edit: platforms with their XRs, and managed resources of their own."""

import json
from dataclasses import dataclass, field

from sailplane.api.objects import name_of
from tests.support import objects as k
from tests.support.packages import package
from tests.support.registry import meta
from tests.sweeps.plans.kinds import KINDS, Kind

NAMESPACE = "team"
SECRET_PREFIX = "hush"
"""Every value of a Secret begins with this."""
FUNCTIONS = {
    "function-go-templating": (
        "v0.11.0",
        "v0.12.0",
    ),  # Only the second puts required objects into the context.
    "function-patch-and-transform": ("v0.9.0", "v0.10.0"),
    "function-environment-configs": ("v0.4.0", "v0.5.0"),
}
PROVIDERS = {f"provider-{each.cloud.name}-{each.service}": ("v2.0.0", "v2.1.0") for each in KINDS.values()}

_ID = "status.atProvider.id"


def _string(type_, **options):
    return {"type": "string", "string": {"type": type_, **options}}


_SHA1 = _string("Convert", convert="ToSha1")
TRANSFORMS = {
    "hashed": ([_SHA1], "sha1sum"),
    "cut": ([_SHA1, _string("Regexp", regexp={"match": "^.{8}"})], "sha1sum | trunc 8"),
    "formatted": (
        [_string("Regexp", regexp={"match": "[a-z0-9]+$"}), _string("Format", fmt="of-%s")],
        'regexFind "[a-z0-9]+$" | printf "of-%s"',
    ),
    "encoded": (
        [_string("Convert", convert="ToBase64"), _string("Convert", convert="FromBase64"), _SHA1],
        "b64enc | b64dec | sha1sum",
    ),
    "matched": (
        [
            {
                "type": "match",
                "match": {
                    "patterns": [{"type": "regexp", "regexp": "^vpc-", "result": "network"}],
                    "fallbackValue": "other",
                },
            }
        ],
        'hasPrefix "vpc-" | ternary "network" "other"',
    ),
}
"""What turns a resource's ID into a value that every cloud takes as a tag: as transforms, and in a template."""

_LOOKUPS = {
    "environment": '(dig "apiextensions.crossplane.io/environment" "value" "" $.context)',
    "config": "$config",
    "context": '(dig "apiextensions.crossplane.io/extra-resources" "config" "" $.context | empty | ternary "" "seen")',
    "secret": "$secret",
    "digest": '($secret | sha1sum | trunc 8 | printf "d%s")',
}
TEMPLATE_SOURCES = tuple(_LOOKUPS)


@dataclass
class Part:
    """A managed resource: one of a Composition, or one of the team's own."""

    name: str
    kind: Kind
    parameters: dict
    tags: dict = field(default_factory=dict)
    """By key, where the value comes from: ("text", value), ("spec", field), ("later", transform) or a lookup."""
    suffix: str = ""
    """The end of its external name. Without one, the name is generated."""
    only_if: tuple | None = None
    """A source like those of `tags`. A template composes the resource only while that has a value."""
    awaits_id: bool = False
    """Whether patches hold the resource back until the ID that its tags need is known."""
    annotations: dict = field(default_factory=dict)
    spec: dict = field(default_factory=dict)

    def manifest(self, is_namespaced):
        tags = {key: source[1] for key, source in self.tags.items() if source[0] == "text"}
        parameters = self.kind.required | self.parameters | ({self.kind.cloud.tags: tags} if tags else {})
        return {
            "apiVersion": self.kind.api_version(is_namespaced),
            "kind": self.kind.name,
            "metadata": {"annotations": dict(self.annotations)} if self.annotations else {},
            "spec": {"forProvider": parameters, **self.spec},
        }


@dataclass
class Platform:
    """An XRD, its Composition, what that requires, and the XRs or claims."""

    name: str
    scope: str
    uses_templates: bool
    is_packaged: bool
    fields: dict
    """The XRD's optional fields, each with its default or None."""
    parts: list = field(default_factory=list)
    """The ID of the first is the value that others get later."""
    xrs: dict = field(default_factory=dict)
    """By name, the values of the fields."""
    required: dict = field(default_factory=dict)
    """By kind, the value in each required object that exists."""

    @property
    def api_version(self):
        return f"{self.name}.example.org/v1"

    @property
    def has_claims(self):
        return self.scope == "LegacyCluster"

    @property
    def kinds(self):
        return ("Stack", "StackClaim") if self.has_claims else ("Stack",)

    @property
    def sources(self):
        return [source for part in self.parts for source in (*part.tags.values(), part.only_if) if source]

    def xr(self, name):
        spec = {"id": name} | {key: value for key, value in self.xrs[name].items() if key in self.fields}
        namespace = "" if self.scope == "Cluster" else NAMESPACE
        return k.make(self.api_version, self.kinds[-1], name, namespace, spec=spec)

    def required_objects(self):
        for kind, value in self.required.items():
            if kind == "EnvironmentConfig":
                yield k.make("apiextensions.crossplane.io/v1beta1", kind, self.name, data={"value": value})
            else:
                key = "stringData" if kind == "Secret" else "data"
                yield k.make("v1", kind, self.name, NAMESPACE, **{key: {"value": value}})

    def xrd(self):
        own = {
            name: {"type": "string"} | ({"default": default} if default else {})
            for name, default in ({"id": None} | self.fields).items()
        }
        properties = {
            "spec": {"type": "object", "properties": own},
            "status": {"type": "object", "properties": {"source": {"type": "string"}}},
        }
        schema = {"openAPIV3Schema": {"type": "object", "properties": properties}}
        spec = {
            "group": f"{self.name}.example.org",
            "names": {"kind": "Stack", "plural": "stacks"},
            "versions": [{"name": "v1", "served": True, "referenceable": True, "schema": schema}],
        }
        claims = {"claimNames": {"kind": "StackClaim", "plural": "stackclaims"}}
        return k.make(
            f"apiextensions.crossplane.io/{'v1' if self.has_claims else 'v2'}",
            "CompositeResourceDefinition",
            f"stacks.{spec['group']}",
            spec=spec | (claims if self.has_claims else {"scope": self.scope}),
        )

    def composition(self):
        configs = {
            "environmentConfigs": [{"type": "Reference", "ref": {"name": self.name}}],
            "policy": {"resolution": "Optional" if self.uses_templates else "Required"},
        }
        steps = [_step("environment", "environment-configs", "environmentconfigs", "Input", spec=configs)]
        if self.uses_templates:
            steps += [
                _step(name, "go-templating", "gotemplating", "GoTemplate", source="Inline", inline=inline)
                for name, inline in (
                    ("fetch", {"template": self._requirements()}),
                    ("parts", {"template": self._template()}),
                )
            ]
        else:
            resources = list(map(self._patched, self.parts))
            steps.append(_step("parts", "patch-and-transform", "pt", "Resources", resources=resources))
        type_ = {"apiVersion": self.api_version, "kind": "Stack"}
        spec = {"compositeTypeRef": type_, "mode": "Pipeline", "pipeline": steps}
        return k.make("apiextensions.crossplane.io/v1", "Composition", self.name, spec=spec)

    def _patched(self, part):
        patches = []
        if part.suffix:
            named = {"toFieldPath": "metadata.annotations[crossplane.io/external-name]"}
            transforms = [_string("Format", fmt=f"%s-{part.suffix}")]
            patches.append({"fromFieldPath": "spec.id", **named, "transforms": transforms})
        if part is self.parts[0]:
            patches.append(
                {"type": "ToCompositeFieldPath", "fromFieldPath": _ID, "toFieldPath": "status.source"}
            )
        for key, source in part.tags.items():
            target = {"toFieldPath": f"spec.forProvider.{part.kind.cloud.tags}.{key}"}
            match source:
                case "spec", name:
                    patches.append({"fromFieldPath": f"spec.{name}", **target})
                case ("environment",):
                    patches.append({"type": "FromEnvironmentFieldPath", "fromFieldPath": "value", **target})
                case "later", name if part is not self.parts[0]:
                    policy = {"fromFieldPath": "Required" if part.awaits_id else "Optional"}
                    patch = {"fromFieldPath": "status.source", **target, "policy": policy}
                    patches.append(patch | {"transforms": TRANSFORMS[name][0]})
        return {"name": part.name, "base": part.manifest(self.scope == "Namespaced"), "patches": patches}

    def _requirements(self):
        wanted = {
            name: {"apiVersion": "v1", "kind": kind, "matchName": self.name, "namespace": NAMESPACE}
            for name, kind in (("config", "ConfigMap"), ("secret", "Secret"))
        }
        meta_api = "meta.gotemplating.fn.crossplane.io/v1alpha1"
        return json.dumps({"apiVersion": meta_api, "kind": "ExtraResources", "requirements": wanted}) + "\n"

    def _template(self):
        lines = [
            self._requirements(),
            '{{ $spec := .observed.composite.resource.spec }}{{ $config := "" }}{{ $secret := "" }}',
            '{{ range getExtraResources . "config" }}{{ $config = .resource.data.value }}{{ end }}',
            '{{ range getExtraResources . "secret" }}{{ $secret = b64dec .resource.data.value }}{{ end }}',
        ]
        for part in self.parts:
            lines += self._templated(part)
        return "\n".join(lines)

    def _templated(self, part):
        obj = part.manifest(self.scope == "Namespaced")
        parameters = obj["spec"].pop("forProvider")
        lines = [
            f"{{{{ if {self._expression(part.only_if) if part.only_if else 'true'} }}}}",
            f"{{{{ $tags := fromJson `{json.dumps(parameters.pop(part.kind.cloud.tags, {}))}` }}}}",
        ]
        for key, source in part.tags.items():
            if source[0] != "text" and not (source[0] == "later" and part is self.parts[0]):
                value = f". | {TRANSFORMS[source[1]][1]}" if source[0] == "later" else "."
                setting = f'{{{{ $_ := set $tags "{key}" ({value}) }}}}'
                lines.append(f"{{{{ with {self._expression(source)} }}}}{setting}{{{{ end }}}}")
        annotations = part.annotations | {
            "gotemplating.fn.crossplane.io/composition-resource-name": part.name,
            "gotemplating.fn.crossplane.io/ready": "True",
        }
        if part.suffix:
            annotations["crossplane.io/external-name"] = f"{{{{ $spec.id }}}}-{part.suffix}"
        return [
            *lines,
            "---",
            f"apiVersion: {obj['apiVersion']}",
            f"kind: {obj['kind']}",
            f"metadata: {{annotations: {json.dumps(annotations)} }}",
            "spec:",
            *(f"  {key}: {json.dumps(value)}" for key, value in obj["spec"].items()),
            "  forProvider: {",
            *(f"    {key}: {json.dumps(value)}," for key, value in parameters.items()),
            f"    {{{{ if $tags }}}}{part.kind.cloud.tags}: {{{{ toJson $tags }}}}{{{{ end }}}} }}",
            "{{ end }}",
        ]

    def _expression(self, source):
        match source:
            case "spec", name:
                return f'(get $spec "{name}")'
            case "later", _:
                path = " ".join(f'"{step}"' for step in (self.parts[0].name, "resource", *_ID.split(".")))
                return f'(dig {path} "" ($.observed.resources | default dict))'
        return _LOOKUPS[source[0]]


def _step(name, function, group, kind, **fields):
    given = {"apiVersion": f"{group}.fn.crossplane.io/v1beta1", "kind": kind, **fields}
    return {"step": name, "functionRef": {"name": f"function-{function}"}, "input": given}


@dataclass
class World:
    name: str
    """Every name begins with it, so that worlds can follow each other on one control plane."""
    platforms: list = field(default_factory=list)
    own: dict = field(default_factory=dict)
    """By name, the managed resources that no XR composes."""
    secrets: dict = field(default_factory=dict)
    """By name, the value of each Secret that one of those reads."""
    versions: dict = field(default_factory=lambda: {n: v[0] for n, v in (FUNCTIONS | PROVIDERS).items()})
    annotations: dict = field(default_factory=dict)
    """By kind and name, what is added to a file's object."""

    def packages(self):
        return [
            package("Function" if name in FUNCTIONS else "Provider", name, version)
            for name, version in self.versions.items()
        ]

    def files(self, publish):
        """The objects by kind and name. `publish` takes a package's name and contents, and returns its image."""
        objects = self.packages()
        for platform in self.platforms:
            definitions = [platform.xrd(), platform.composition()]
            if platform.is_packaged:
                image = publish(platform.name, [meta("Configuration", platform.name), *definitions])
                spec = {"package": image}
                definitions = [k.make("pkg.crossplane.io/v1", "Configuration", platform.name, spec=spec)]
            objects += [*definitions, *platform.required_objects(), *map(platform.xr, platform.xrs)]
        for name, value in self.secrets.items():
            objects.append(k.make("v1", "Secret", name, NAMESPACE, stringData={"value": value}))
        for name, part in self.own.items():
            objects.append(obj := part.manifest(is_namespaced=False))
            obj["metadata"]["name"] = name
        files = {(obj["kind"], name_of(obj)): obj for obj in objects}
        for key in files.keys() & self.annotations.keys():
            files[key]["metadata"].setdefault("annotations", {}).update(self.annotations[key])
        return json_copy(files)


def json_copy(files):
    """Copies that share nothing with the model, so that a later edit does not change them."""
    return {key: json.loads(json.dumps(obj)) for key, obj in files.items()}
