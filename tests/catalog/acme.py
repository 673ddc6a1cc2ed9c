"""A tiny checkout of a made-up upjet provider, and its plugin's schema."""

import json
from pathlib import Path

from sailplane.terraform.plugin.schema import Attribute, Block, Nested, TypeSchema

STRING = {"type": "string"}


def _object(**properties):
    return {"type": "object", "properties": properties}


def _list(item):
    return {"type": "array", "items": item}


REF = _object(name=STRING, policy=_object())
SELECTOR = _object(matchControllerRef={"type": "boolean"}, matchLabels=_object())
DISK = _object(sizeGb={"type": "number"}, zone=STRING, zoneRef=REF, zoneSelector=SELECTOR)
SERVER = {
    "disk": DISK,
    "labels": {"type": "object", "additionalProperties": STRING},
    "networkIds": _list(STRING),
    "networkRefs": _list(REF),
    "networkSelector": SELECTOR,
    "passwordSecretRef": _object(key=STRING, name=STRING, namespace=STRING),
    "settingsSecretRef": _object(name=STRING),
    "zone": STRING,
    "zoneRef": REF,
    "zoneSelector": SELECTOR,
}
# By service and kind, the `forProvider` of each version. The last version is the stored one.
KINDS = {
    ("compute", "Server"): {"v1beta1": SERVER | {"disk": _list(DISK), "flavor": STRING}, "v1beta2": SERVER},
    ("compute", "Token"): {"v1beta2": {"lifetime": STRING}},
    ("compute", "Unreleased"): {"v1beta2": {}},
    ("compute", "Zone"): {"v1beta2": {"displayName": STRING}},
    ("net", "Network"): {"v1beta1": {"project": STRING}},
}
SERVER_TYPES = """
type ServerParameters struct {
	Unrelated *string `json:"unrelated,omitempty"`
}

type DiskParameters struct {
	// +crossplane:generate:reference:type=Zone
	// +crossplane:generate:reference:extractor=example.org/resource.ExtractParamPath("display_name",false)
	Zone *string `json:"zone,omitempty"`
	ZoneRef *v1.Reference `json:"zoneRef,omitempty"`
	ZoneSelector *v1.Selector `json:"zoneSelector,omitempty"`
}

type ServerParameters_2 struct {
	// +crossplane:generate:reference:type=Zone
	Zone *string `json:"zone,omitempty"`
	ZoneRef *v1.Reference `json:"zoneRef,omitempty"`
	ZoneSelector *v1.Selector `json:"zoneSelector,omitempty"`

	Disk []DiskParameters `json:"disk,omitempty"`

	// +crossplane:generate:reference:type=example.org/acme/apis/cluster/net/v1beta1.Network
	// +crossplane:generate:reference:extractor=example.org/resource.ExtractResourceID()
	// +crossplane:generate:reference:refFieldName=NetworkRefs
	// +crossplane:generate:reference:selectorFieldName=NetworkSelector
	NetworkIds []*string `json:"networkIds,omitempty"`
	NetworkRefs []v1.Reference `json:"networkRefs,omitempty"`
	NetworkSelector *v1.Selector `json:"networkSelector,omitempty"`
}

type ServerSpec struct {
	ForProvider ServerParameters_2 `json:"forProvider"`
}
"""
EXTERNAL_NAMES = """
var names = map[string]config.ExternalName{
	"acme_network": config.TemplatedStringAsIdentifier("name", "{{ .parameters.project }}/{{ .external_name }}"),
	"acme_server": config.IdentifierFromProvider,
	"acme_zone": zoneName("code"),
}
"""


def _optional(type_="string", **flags):
    return Attribute(type_, optional=True, **flags)


class Schemas:
    def __init__(self):
        identifier = Attribute("string", computed=True)
        disk = Block({"size_gb": _optional("number"), "zone": _optional()})
        server = {
            "id": identifier,
            "ipv4address": Attribute("string", computed=True),
            "labels": _optional(["map", "string"]),
            "network_ids": _optional(["set", "string"]),
            "password": _optional(sensitive=True),
            "private_key": Attribute("string", computed=True, sensitive=True),
            "settings": _optional(["map", "string"], sensitive=True),
            "size": _optional(),
            "zone": Attribute("string", required=True),
        }
        self.blocks = {
            "acme_network": Block({"id": identifier, "name": _optional(), "project": _optional()}),
            "acme_server": Block(server, {"disk": Nested(disk, "list", max_items=1)}),
            "acme_zone": Block({"id": identifier, "code": _optional(), "display_name": _optional()}),
        }

    def types(self):
        return sorted(self.blocks)

    def resource(self, type_name):
        return TypeSchema(self.blocks[type_name])


def write_checkout(root: Path) -> Path:
    files = {"config/externalname.go": EXTERNAL_NAMES}
    for scope, family in (("Cluster", "acme.example.org"), ("Namespaced", "acme.m.example.org")):
        for (service, kind), versions in KINDS.items():
            group, name = f"{service}.{family}", kind.lower()
            files[f"package/crds/{group}_{name}s.yaml"] = json.dumps(_crd(group, kind, scope, versions))
            for version in versions:
                folder = f"apis/{scope.lower()}/{service}/{version}"
                files[f"{folder}/zz_groupversion_info.go"] = f'const CRDGroup = "{group}"'
                files[f"{folder}/zz_{name}_types.go"] = SERVER_TYPES if kind == "Server" else ""
                if kind != "Token":
                    function = f"func (mg *{kind}) GetTerraformResourceType() string"
                    files[f"{folder}/zz_{name}_terraformed.go"] = f'{function} {{\n\treturn "acme_{name}"\n}}'
    for path, text in files.items():
        (root / path).parent.mkdir(parents=True, exist_ok=True)
        (root / path).write_text(text)
    return root


def _crd(group, kind, scope, versions):
    def version(name, parameters):
        spec = _object(forProvider=_object(**parameters))
        if kind == "Server":
            spec["properties"]["forProvider"]["required"] = ["labels"]
            spec["x-kubernetes-validations"] = [{"message": "spec.forProvider.zone is a required parameter"}]
        stored, schema = name == max(versions), {"openAPIV3Schema": _object(spec=spec)}
        return {"name": name, "served": True, "storage": stored, "deprecated": not stored, "schema": schema}

    names = {"kind": kind, "plural": f"{kind.lower()}s"}
    served = [version(*each) for each in versions.items()]
    return {"spec": {"group": group, "names": names, "scope": scope, "versions": served}}
