"""The messages of plugin protocols 5 and 6, as far as we use them.

They are declared in a table instead of being generated: the two protocols differ only in the names of their
methods and in the numbers of two fields, and protobuf skips whatever we leave out.
"""

from dataclasses import dataclass
from functools import cache
from typing import Any

from google.protobuf import descriptor_pb2, descriptor_pool, message_factory

# Each field is `name=number:type`. A type that ends in `*` is repeated.
_MESSAGES = {
    "Empty": "",
    "Value": "msgpack=1:bytes json=2:bytes",
    "Identity": "data=1:Value",
    "Capabilities": "write_only=2:bool",
    "ServerCapabilities": "plans_destroy=1:bool schema_is_optional=2:bool",
    "Deferred": "reason=1:int64",
    "Step": "attribute=1:string key=2:string index=3:int64",
    "Path": "steps=1:Step*",
    "Diagnostic": "severity=1:int64 summary=2:string detail=3:string path=4:Path",
    "Attribute": "name=1:string type=2:bytes description=3:string required=4:bool optional=5:bool "
    "computed=6:bool sensitive=7:bool deprecated=9:bool",
    "Object": "attributes=1:Attribute* nesting=3:int64",
    "NestedBlock": "name=1:string block=2:Block nesting=3:int64 min_items=4:int64 max_items=5:int64",
    "Block": "attributes=2:Attribute* blocks=3:NestedBlock*",
    "Schema": "version=1:int64 block=2:Block",
    "NamedSchema": "name=1:string schema=2:Schema",
    "Schemas": "provider=1:Schema resources=2:NamedSchema* diagnostics=4:Diagnostic* "
    "capabilities=6:ServerCapabilities listings=9:NamedSchema*",
    "Verdict": "diagnostics=1:Diagnostic*",
    "Prepare": "config=1:Value",
    "Prepared": "config=1:Value diagnostics=2:Diagnostic*",
    "Configure": "terraform_version=1:string config=2:Value capabilities=3:Capabilities",
    "Validate": "type_name=1:string config=2:Value capabilities=3:Capabilities",
    "Read": "type_name=1:string state=2:Value private=3:bytes capabilities=5:Capabilities identity=6:Identity",
    "Refreshed": "state=1:Value diagnostics=2:Diagnostic* private=3:bytes deferred=4:Deferred identity=5:Identity",
    "Plan": "type_name=1:string prior=2:Value proposed=3:Value config=4:Value private=5:bytes "
    "capabilities=7:Capabilities identity=8:Identity",
    "Planned": "state=1:Value requires_replace=2:Path* private=3:bytes diagnostics=4:Diagnostic* "
    "deferred=6:Deferred identity=7:Identity",
    "Apply": "type_name=1:string prior=2:Value planned=3:Value config=4:Value private=5:bytes "
    "identity=7:Identity",
    "Applied": "state=1:Value private=2:bytes diagnostics=3:Diagnostic* identity=5:Identity",
    "List": "type_name=1:string config=2:Value with_state=3:bool limit=4:int64",
    "Listed": "state=3:Value diagnostics=4:Diagnostic*",
    "StoredState": "json=1:bytes",
    "Upgrade": "type_name=1:string version=2:int64 state=3:StoredState",
    "Upgraded": "state=1:Value diagnostics=2:Diagnostic*",
    "Import": "type_name=1:string id=2:string capabilities=3:Capabilities",
    "ImportedResource": "type_name=1:string state=2:Value private=3:bytes identity=4:Identity",
    "Imported": "resources=1:ImportedResource* diagnostics=2:Diagnostic* deferred=3:Deferred",
}
_ATTRIBUTE_EXTRAS = {5: " write_only=10:bool", 6: " nested=10:Object write_only=11:bool"}

# Our name for a call: its request, its reply, and its method in protocols 5 and 6.
_CALLS = {
    "schemas": ("Empty", "Schemas", "GetSchema", "GetProviderSchema"),
    "prepare": ("Prepare", "Prepared", "PrepareProviderConfig", "ValidateProviderConfig"),
    "configure": ("Configure", "Verdict", "Configure", "ConfigureProvider"),
    "validate": ("Validate", "Verdict", "ValidateResourceTypeConfig", "ValidateResourceConfig"),
    "read": ("Read", "Refreshed", "ReadResource", "ReadResource"),
    "plan": ("Plan", "Planned", "PlanResourceChange", "PlanResourceChange"),
    "apply": ("Apply", "Applied", "ApplyResourceChange", "ApplyResourceChange"),
    "list": ("List", "Listed", "ListResource", "ListResource"),
    "upgrade": ("Upgrade", "Upgraded", "UpgradeResourceState", "UpgradeResourceState"),
    "import": ("Import", "Imported", "ImportResourceState", "ImportResourceState"),
}

PROTOCOLS = tuple(_ATTRIBUTE_EXTRAS)

_Field = descriptor_pb2.FieldDescriptorProto
_SCALARS = {
    "bytes": _Field.TYPE_BYTES,
    "string": _Field.TYPE_STRING,
    "bool": _Field.TYPE_BOOL,
    "int64": _Field.TYPE_INT64,
}


@dataclass(frozen=True, slots=True)
class Call:
    route: str
    request: Any
    reply: Any


def methods(name: str) -> tuple[str, ...]:
    return _CALLS[name][2:]


@cache
def calls(protocol: int) -> dict[str, Call]:
    package = f"tfplugin{protocol}"
    file = descriptor_pb2.FileDescriptorProto(name=f"{package}.proto", package=package, syntax="proto2")
    for name, fields in _MESSAGES.items():
        extras = _ATTRIBUTE_EXTRAS[protocol] if name == "Attribute" else ""
        file.message_type.add(name=name, field=[_field(text) for text in (fields + extras).split()])
    pool = descriptor_pool.DescriptorPool()
    pool.Add(file)

    def message(name: str) -> Any:
        return message_factory.GetMessageClass(pool.FindMessageTypeByName(f"{package}.{name}"))

    return {
        name: Call(
            f"/{package}.Provider/{methods[PROTOCOLS.index(protocol)]}", message(request), message(reply)
        )
        for name, (request, reply, *methods) in _CALLS.items()
    }


def _field(text: str) -> descriptor_pb2.FieldDescriptorProto:
    name, number, type_name = text.replace("=", ":").rstrip("*").split(":")
    label = _Field.LABEL_REPEATED if text.endswith("*") else _Field.LABEL_OPTIONAL
    if type_name in _SCALARS:
        return _Field(name=name, number=int(number), label=label, type=_SCALARS[type_name])
    return _Field(name=name, number=int(number), label=label, type=_Field.TYPE_MESSAGE, type_name=type_name)
