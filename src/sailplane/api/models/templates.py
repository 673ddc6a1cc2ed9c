"""The resource templates of a Composition in `mode: Resources`."""

from typing import Annotated, Any, Literal

from sailplane.api.objects import Obj
from sailplane.api.schemas.model_crds import EMBEDDED, Keywords, Model


class ConvertTransform(Model):
    to_type: Annotated[
        Literal["string", "int", "int64", "bool", "float64", "object", "array"], "The type of the result."
    ]
    format: Annotated[Literal["none", "quantity", "json"] | None, "How to read a string."] = None


class Pattern(Model):
    result: Annotated[Any, "The value if the pattern matches."]
    type: Annotated[Literal["literal", "regexp"], "Which field holds the pattern."] = "literal"
    literal: Annotated[str | None, "A text that the input must equal."] = None
    regexp: Annotated[str | None, "A regular expression that the input must match."] = None


class MatchTransform(Model):
    patterns: Annotated[list[Pattern], "Patterns, of which the first that matches wins."] = []
    fallback_to: Annotated[Literal["Value", "Input"], "What results if none matches."] = "Value"
    fallback_value: Annotated[Any, "The result for fallbackTo: Value."] = None


class MathTransform(Model):
    type: Annotated[Literal["Multiply", "ClampMin", "ClampMax"], "The operation."] = "Multiply"
    multiply: Annotated[int | None, "The factor."] = None
    clamp_min: Annotated[int | None, "The lowest result."] = None
    clamp_max: Annotated[int | None, "The highest result."] = None


class Join(Model):
    separator: Annotated[str, "The text between items."]


class Regexp(Model):
    match: Annotated[str, "The regular expression."]
    group: Annotated[int | None, "The group to keep; the whole match if absent."] = None


class StringTransform(Model):
    type: Annotated[
        Literal["Format", "Convert", "TrimPrefix", "TrimSuffix", "Regexp", "Join"], "The operation."
    ] = "Format"
    fmt: Annotated[str | None, "A format in Go's syntax."] = None
    convert: Annotated[
        Literal[
            "ToUpper",
            "ToLower",
            "ToBase64",
            "FromBase64",
            "ToJson",
            "ToSha1",
            "ToSha256",
            "ToSha512",
            "ToAdler32",
        ]
        | None,
        "The change of case, encoding or hash.",
    ] = None
    trim: Annotated[str | None, "The prefix or suffix to remove."] = None
    regexp: Annotated[Regexp | None, "The part to extract."] = None
    join: Annotated[Join | None, "How to join a list."] = None


class Transform(Model):
    type: Annotated[Literal["map", "match", "math", "string", "convert"], "Which other field applies."]
    map: Annotated[dict[str, Annotated[Any, "The result."]], "The result for each input."] = {}
    match: Annotated[MatchTransform | None, "Chooses a result by patterns."] = None
    math: Annotated[MathTransform | None, "Calculates with a number."] = None
    string: Annotated[StringTransform | None, "Makes a string."] = None
    convert: Annotated[ConvertTransform | None, "Changes the type."] = None


class Variable(Model):
    from_field_path: Annotated[str, "The field to read."]


class Format(Model):
    fmt: Annotated[str, "A format in Go's syntax, with a verb for each variable."]


class Combine(Model):
    strategy: Annotated[Literal["string"], "How the values are combined."]
    variables: Annotated[list[Variable], "The values, in order.", Keywords(minItems=1)]
    string: Annotated[Format | None, "The string to make."] = None


class MergeOptions(Model):
    append_slice: Annotated[bool | None, "Add to a list instead of replacing it."] = None
    keep_map_values: Annotated[bool | None, "Keep the values that a map already has."] = None


class PatchPolicy(Model):
    from_field_path: Annotated[Literal["Optional", "Required"] | None, "Whether the source must exist."] = (
        None
    )
    merge_options: Annotated[MergeOptions | None, "How to merge with the target's value."] = None


class Patch(Model):
    type: Annotated[
        Literal[
            "FromCompositeFieldPath",
            "PatchSet",
            "ToCompositeFieldPath",
            "CombineFromComposite",
            "CombineToComposite",
            "FromEnvironmentFieldPath",
            "ToEnvironmentFieldPath",
            "CombineFromEnvironment",
            "CombineToEnvironment",
        ],
        "Where the value comes from and goes to.",
    ] = "FromCompositeFieldPath"
    from_field_path: Annotated[str | None, "The field to read."] = None
    to_field_path: Annotated[str | None, "The field to write; the same as the source if absent."] = None
    combine: Annotated[Combine | None, "Several fields to read."] = None
    patch_set_name: Annotated[str | None, "The patch set to include."] = None
    transforms: Annotated[list[Transform], "Changes to the value, in order."] = []
    policy: Annotated[PatchPolicy | None, "What to do about missing and existing values."] = None


class PatchSet(Model):
    name: Annotated[str, "The name by which patches include the set."]
    patches: Annotated[list[Patch], "The patches, in order."]


class ConnectionDetail(Model):
    name: Annotated[str | None, "The key in the composite resource's connection secret."] = None
    type: Annotated[
        Literal["FromConnectionSecretKey", "FromFieldPath", "FromValue"] | None, "Where the value comes from."
    ] = None
    from_connection_secret_key: Annotated[str | None, "A key of the resource's connection secret."] = None
    from_field_path: Annotated[str | None, "A field of the resource."] = None
    value: Annotated[str | None, "A fixed value."] = None


class MatchCondition(Model):
    type: Annotated[str, "The condition to look at."] = "Ready"
    status: Annotated[str, "The status that it must have."] = "True"


class ReadinessCheck(Model):
    type: Annotated[
        Literal[
            "MatchString", "MatchInteger", "NonEmpty", "MatchCondition", "MatchTrue", "MatchFalse", "None"
        ],
        "The test.",
    ]
    field_path: Annotated[str | None, "The field to test."] = None
    match_string: Annotated[str | None, "The text that the field must hold."] = None
    match_integer: Annotated[int | None, "The number that the field must hold."] = None
    match_condition: Annotated[MatchCondition | None, "The condition that the resource must have."] = None


class Template(Model):
    base: Annotated[Obj, "The resource before any patch.", EMBEDDED]
    name: Annotated[str | None, "Identifies the resource within the Composition."] = None
    patches: Annotated[list[Patch], "Values to copy from and to the composite resource."] = []
    connection_details: Annotated[list[ConnectionDetail], "What it adds to the connection secret."] = []
    readiness_checks: Annotated[
        list[ReadinessCheck],
        "Tests that must all pass for the resource to count as ready.",
        Keywords(default=[{"type": "MatchCondition", "matchCondition": {"type": "Ready", "status": "True"}}]),
    ] = []
