"""The kinds in which a project's tests are written: CompositionTest, E2ETest and OperationTest.

No cluster serves them. They have CRDs here so that their models are generated like those of any other kind.
"""

from sailplane.api.objects import Obj
from sailplane.api.schemas.crds import build_crd, build_version, names_for
from sailplane.api.schemas.structural import PRESERVE_UNKNOWN

TEST_GROUP, TEST_VERSION = "meta.dev.upbound.io", "v1alpha1"

_OBJECT: Obj = {"type": "object", PRESERVE_UNKNOWN: True}
_OBJECTS: Obj = {"type": "array", "items": _OBJECT}
TEST_CONTEXT: Obj = {
    "type": "object",
    "additionalProperties": _OBJECT,
    "description": "The context that the first function gets.",
}
_STRING: Obj = {"type": "string"}
_BOOLEAN: Obj = {"type": "boolean"}
_SECONDS: Obj = {"type": "integer", "minimum": 1}


def _object(required: tuple[str, ...] = (), **fields: tuple[Obj, str]) -> Obj:
    properties = {name: schema | {"description": text} for name, (schema, text) in fields.items()}
    return {"type": "object", "properties": properties} | ({"required": list(required)} if required else {})


def _crd(kind: str, spec: Obj) -> Obj:
    schema = {"type": "object", "properties": {"spec": spec}, "required": ["spec"]}
    names = names_for(kind, f"{kind.lower()}s")
    return build_crd(TEST_GROUP, names, [build_version(TEST_VERSION, schema, ())], namespaced=True)


_RENDERED = {
    "assertResources": (_OBJECTS, "Objects that the result must have, with at least these fields."),
    "context": (TEST_CONTEXT, TEST_CONTEXT["description"]),
    "functionCredentialsPath": (_STRING, "A file of the Secrets that the functions' credentials name."),
    "timeoutSeconds": (_SECONDS | {"default": 30}, "How long the test may take."),
}
_COMPOSITION_TEST = _object(
    ("timeoutSeconds",),
    **_RENDERED,
    composition=(_OBJECT, "The Composition, in place of compositionPath."),
    compositionPath=(_STRING, "The Composition's file, from the project's root."),
    extraResources=(_OBJECTS, "Objects that the functions may require."),
    observedResources=(_OBJECTS, "The composed resources that exist already."),
    validate=(_BOOLEAN, "Whether to check the result against the schemas."),
    xr=(_OBJECT, "The composite resource, in place of xrPath."),
    xrPath=(_STRING, "The composite resource's file, from the project's root."),
    xrd=(_OBJECT, "The XRD, in place of xrdPath."),
    xrdPath=(_STRING, "The XRD's file, from the project's root."),
)
_OPERATION_TEST = _object(
    ("timeoutSeconds",),
    **_RENDERED,
    operation=(_OBJECT, "The Operation, in place of operationPath."),
    operationPath=(_STRING, "The Operation's file, from the project's root."),
    requiredResources=(_OBJECTS, "Objects that the functions may require."),
    requiredResourcesPath=(_STRING, "A file of objects that the functions may require."),
    watchedResource=(
        _OBJECT,
        "The object whose change starts the Operation, in place of watchedResourcePath.",
    ),
    watchedResourcePath=(_STRING, "The file of the object whose change starts the Operation."),
)
_CHANNEL = _STRING | {"enum": ["None", "Patch", "Stable", "Rapid"], "default": "Stable"}
_CROSSPLANE = _object(
    autoUpgrade=(
        _object(channel=(_CHANNEL, "The releases to follow.")) | {"default": {"channel": "Stable"}},
        "How the control plane is upgraded.",
    ),
    state=(_STRING | {"enum": ["Running", "Paused"], "default": "Running"}, "Whether its controllers run."),
    version=(_STRING, "The release of Crossplane."),
)
_E2E_TEST = _object(
    ("crossplane", "manifests"),
    cleanupTimeoutSeconds=(_SECONDS | {"default": 600}, "How long deleting the manifests may take."),
    crossplane=(_CROSSPLANE, "The control plane that the test runs on."),
    defaultConditions=(
        {"type": "array", "items": _STRING, "minItems": 1},
        "The conditions that each manifest must reach.",
    ),
    extraResources=(_OBJECTS, "Objects that are applied once the project is installed, and not checked."),
    helmValues=(_OBJECT, "Values for the chart that installs Crossplane."),
    initResources=(_OBJECTS, "Objects that are applied before the project is installed."),
    manifests=(_OBJECTS | {"minItems": 1}, "The objects that are applied and checked."),
    skipDelete=(_BOOLEAN, "Whether to leave the manifests in place afterwards."),
    timeoutSeconds=(_SECONDS, "How long the test may take."),
)

TEST_CRDS: dict[str, Obj] = {
    "CompositionTest": _crd("CompositionTest", _COMPOSITION_TEST),
    "E2ETest": _crd("E2ETest", _E2E_TEST),
    "OperationTest": _crd("OperationTest", _OPERATION_TEST),
}
