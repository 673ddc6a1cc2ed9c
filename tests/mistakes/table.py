"""The mistakes that new users of Crossplane make most, each with what the commands must say of it.

The list draws on upstream's issues and troubleshooting guides. In a pattern, `...` stands for any text.
"""

import re
from typing import NamedTuple

from typer.testing import CliRunner

from sailplane.cli.main import app
from sailplane.errors import SailplaneError
from tests.mistakes.manifests import (
    BUCKET,
    CONFIG,
    CONFIGURED_VPC,
    NAMESPACED_VPC,
    SECRET,
    SUBNET,
    TEMPLATE,
    VPC,
    XR,
    XRD,
    package,
    patched,
    templated,
    together,
)

_RAW = re.compile(
    r"Traceback|Unexpected \w+Error|hunter2|StatusCode|typed patch|regex used|Required value|Unsupported value|&value"
    r"|Correct what that names|names no field|Wait for it"
)


class Mistake(NamedTuple):
    name: str
    text: str
    said: dict[str, str]
    """Commands, with spaces between, and what each of them says. `why` is asked about the last object."""
    then: str = ""
    """The arguments of a kubectl command that makes the mistake, once the objects are Ready."""

    def save(self, folder):
        (path := folder / "m.yaml").write_text(self.text.replace("NAME", self.name))
        return str(path)

    def pattern_for(self, command):
        return next((said for commands, said in self.said.items() if command in commands.split()), None)


def sailplane(*arguments):
    result = CliRunner().invoke(app, arguments)
    if isinstance(result.exception, SailplaneError):
        return f"{result.output}{result.exception}"
    assert isinstance(result.exception, SystemExit | None), result.exception
    return result.output


def says(text, pattern):
    return bool(re.search(".*".join(map(re.escape, pattern.split("..."))), text, re.DOTALL))


def check(text, pattern):
    assert says(text, pattern), f"{pattern}\nis not in\n{text}"
    assert not _RAW.search(text), text
    assert max(map(len, text.splitlines())) < 1000


_FILE = "validate plan apply"
_IN_VPC = "    vpcIdRef: {name: NAME}\n"
_SPEC = ".observed.composite.resource.spec"

MISTAKES = [
    # Files.
    Mistake(
        "tab", VPC.replace("    region", "\tregion"), {_FILE: "m.yaml:7: ...indent with spaces, not tabs"}
    ),
    Mistake(
        "indent", VPC.replace(" cidr", "  cidr"), {_FILE: "m.yaml:8: ...Indent the line like the other keys"}
    ),
    Mistake(
        "header-key", VPC.replace("apiVersion", "apiversion"), {_FILE: "Rename apiversion to apiVersion"}
    ),
    Mistake(
        "no-header", VPC.split("\n", 2)[2], {_FILE: "m.yaml:1: ...apiVersion is missing. Start each object"}
    ),
    # Kinds and versions.
    Mistake("kind", VPC.replace("VPC", "Vpc"), {_FILE: "m.yaml:2: ...Did you mean VPC?"}),
    Mistake("version", VPC.replace("v1beta1", "v1"), {_FILE: "VPC version: ...It is served in ...v1beta1"}),
    Mistake("group", VPC.replace("upbound", "upbond"), {_FILE: "Did you mean ...ec2.aws.upbound.io"}),
    Mistake(
        "no-provider",
        BUCKET.replace("s3", "sqs").replace("Bucket", "Queue"),
        {"plan apply": "m.yaml:1: ...Install a Provider with the package ...provider-aws-sqs:v2"},
    ),
    Mistake(
        "package",
        package("Provider", "xpkg.upbound.io/upbound/provider-aws-s4:v2"),
        {
            "validate plan": "AWS has no service s4",
            "why": "no service s4...Correct the service's name in spec.package",
        },
    ),
    # Fields.
    Mistake(
        "field", VPC.replace("Block", "Blok"), {_FILE: "m.yaml:8: ...cidrBlok ...Did you mean cidrBlock?"}
    ),
    Mistake(
        "level",
        VPC + "    providerConfigRef: {name: a}\n",
        {_FILE: ":9: ...Move it to spec.providerConfigRef."},
    ),
    Mistake(
        "quotes",
        VPC + "    enableDnsSupport: 'true'\n",
        {_FILE: ":9: ...enableDnsSupport ...Remove its quotes"},
    ),
    Mistake(
        "choice", VPC + "  deletionPolicy: orphan\n", {_FILE: ":9: ...deletionPolicy ...Did you mean Orphan?"}
    ),
    Mistake("name", VPC.replace("NAME", "My_VPC"), {_FILE: "m.yaml:4: ...metadata.name ...such as my-vpc."}),
    Mistake("base64", SECRET + "data: {a: hunter2!}\n", {_FILE: ":4: ...data.a must be encoded in base64"}),
    Mistake(
        "no-region",
        VPC.replace("    region: eu-west-1\n", ""),
        {_FILE: "m.yaml:6: ...spec.forProvider.region is missing. Add it"},
    ),
    Mistake(
        "zone", VPC.replace("west-1", "west-1a"), {"plan why": "That is a zone; its region is eu-west-1"}
    ),
    Mistake("no-vpc", SUBNET, {"plan why": "Set spec.forProvider.vpcId"}),
    # Crossplane v1 and v2, and scopes.
    Mistake(
        "policy", NAMESPACED_VPC + "  deletionPolicy: Orphan\n", {_FILE: ":9: ...set spec.managementPolicies"}
    ),
    Mistake(
        "config-kind",
        NAMESPACED_VPC + "  providerConfigRef: {name: default}\n",
        {_FILE: ":9: ...spec.providerConfigRef.kind is missing. Add it"},
    ),
    Mistake(
        "machinery",
        templated() + "  compositionRef: {name: NAME}\n",
        {_FILE: "App machinery: ...Move it to spec.crossplane.compositionRef."},
    ),
    Mistake(
        "claims", XRD + "  claimNames: {kind: A, plural: as}\n", {_FILE: "a namespaced XR needs no claim"}
    ),
    Mistake(
        "scope",
        templated().replace("scope: Cluster", "scope: Namespaced"),
        {"plan why": "bucket: ...is cluster-scoped...Use a namespaced kind, or an XRD with scope Cluster"},
    ),
    Mistake(
        "no-namespace",
        NAMESPACED_VPC.replace("NAME", "NAME\n  namespace: team-a"),
        {"apply": "m.yaml:5: ...`kubectl create namespace team-a`"},
    ),
    # Credentials.
    Mistake(
        "no-config", CONFIGURED_VPC, {"why describe": "ProviderConfig no-config does not exist...Create it"}
    ),
    Mistake(
        "no-secret",
        together(CONFIG.replace("aws-secret", "aws"), CONFIGURED_VPC),
        {"why describe": "Secret crossplane-system/aws does not exist...correct spec.credentials.secretRef"},
    ),
    Mistake(
        "no-key",
        together(CONFIG.replace("creds", "credentials"), CONFIGURED_VPC),
        {"why describe": "has no key 'credentials'. Its keys are: creds...secretRef.key"},
    ),
    Mistake(
        "credentials",
        together(
            SECRET + "stringData: {creds: hunter2}\n", CONFIG.replace("aws-secret", "NAME"), CONFIGURED_VPC
        ),
        {"why describe": "key 'creds' of Secret ...Put an AWS credentials file there"},
    ),
    # XRDs.
    Mistake(
        "xrd-name",
        XRD.replace("apps.", "app."),
        {"validate plan why": "must be apps.xrd-name.org...Rename the XRD"},
    ),
    Mistake("plural", XRD.replace("apps", "Apps"), {_FILE: "Use lower-case letters"}),
    Mistake(
        "xrd-type",
        XRD.replace("integer", "int"),
        {"validate plan why": "spec.size...must be one of array, boolean, integer"},
    ),
    Mistake(
        "referenceable",
        XRD.replace("referenceable: true", "referenceable: false"),
        {"validate plan why": "Set referenceable: true on exactly one"},
    ),
    Mistake(
        "required",
        XRD.replace("integer", "integer, required: true"),
        {"validate plan why": "size.required is true or false, but must be a list"},
    ),
    # Compositions.
    Mistake(
        "type-ref",
        templated().replace("v1, kind: App", "v1, kind: XApp"),
        {
            "validate": "XApp.type-ref.org...Did you mean App?",
            "render": "it is for XApp in type-ref.org/v1, not App",
            "plan why describe": "No Composition is for App...spec.compositeTypeRef",
        },
    ),
    Mistake(
        "selector",
        templated() + "  crossplane: {compositionSelector: {matchLabels: {a: b}}}\n",
        {
            "render": "it lacks the labels a=b",
            "plan why": "labels a=b...correct spec.crossplane.compositionSelector",
        },
    ),
    Mistake(
        "no-function",
        templated().replace("go-templating", "go-templates"),
        {"plan why describe": "function-go-templates is not installed...correct functionRef.name"},
    ),
    Mistake(
        "template",
        templated(TEMPLATE.replace("eu-west-1", "{{ 1 | qoute }}")),
        {
            "validate render plan why describe": "template, line 8: there is no function qoute...Did you mean quote?"
        },
    ),
    Mistake(
        "secret-line",
        templated(SECRET + "stringData:\n  word: hunter2{{ 1 | qoute }}\n"),
        {"validate render why describe": "template, line 5: there is no function qoute"},
    ),
    Mistake(
        "no-annotation",
        templated(BUCKET),
        {
            "render plan why": "lacks the annotation gotemplating.fn.crossplane.io/composition-resource-name...Add it"
        },
    ),
    Mistake(
        "no-value",
        templated(TEMPLATE.replace("eu-west-1", f"{{{{ {_SPEC}.region }}}}")),
        {"why": "spec.forProvider.region ...Correct the template's path...resource bucket of App no-value"},
    ),
    Mistake(
        "nothing",
        templated(f"{{{{ if {_SPEC}.on }}}}\n{TEMPLATE}{{{{ end }}}}\n"),
        {
            "render plan describe": "nothing is composed. Check the conditions",
            "why": "It composes no resources",
        },
    ),
    Mistake(
        "composed-field",
        templated(TEMPLATE.replace("region", "regoin")),
        {"plan why describe": "bucket: spec.forProvider.regoin is not a field...Did you mean region?"},
    ),
    Mistake(
        "never-ready", templated(), {"why": "Add a last step with function-auto-ready to the Composition"}
    ),
    Mistake("patch-path", patched("spec.sise"), {"validate": "patches[0]: ...spec.sise. Did you mean size?"}),
    Mistake(
        "patch-type",
        patched("spec.size"),
        {
            "validate": "patches[0]: ...Add a transform that converts it",
            "plan why": "bucket: spec.forProvider.region ...must be a string...Put it in quotes",
        },
    ),
    Mistake(
        "patch-map",
        patched("metadata.name", ", transforms: [{type: map, map: {eu: eu-west-1}}]"),
        {"render plan why": "patches[0]: transforms[0] failed on metadata.name...Add it to the map"},
    ),
    Mistake("no-xrd", XR, {"plan apply": "m.yaml:1: ...Install the Provider or XRD that defines it"}),
    # References, and what the cloud refuses.
    Mistake(
        "reference",
        SUBNET + _IN_VPC,
        {"why": "there is no VPC reference...correct spec.forProvider.vpcIdRef"},
    ),
    Mistake(
        "labels",
        SUBNET + "    vpcIdSelector: {matchLabels: {a: b}}\n",
        {"why": "give the VPC the labels a=b, or correct spec.forProvider.vpcIdSelector"},
    ),
    Mistake(
        "vpc-id",
        SUBNET + "    vpcId: vpc-123\n",
        {"why describe": "Set spec.forProvider.vpcId to one that exists"},
    ),
    Mistake(
        "cidr", VPC.replace("/16", ""), {"why": "Set spec.forProvider.cidrBlock to an address and the length"}
    ),
    Mistake(
        "range",
        together(VPC, SUBNET.replace("10.0.", "10.9.") + _IN_VPC),
        {"why describe trace": "10.9.0.0/24...Set spec.forProvider.cidrBlock to a range within 10.0.0.0/16"},
    ),
    Mistake("b", BUCKET, {"why describe": "Choose a name of 3 to 63 ...metadata.name"}),
    Mistake(
        "taken",
        together(
            BUCKET.replace("NAME", "first"),
            BUCKET.replace("NAME", "NAME\n  annotations: {crossplane.io/paused: 'true'}"),
        ),
        {"why": "is managed by Bucket first...Choose another name"},
        "annotate --overwrite bucket.s3.aws.upbound.io/taken crossplane.io/external-name=first crossplane.io/paused-",
    ),
    Mistake(
        "immutable",
        VPC,
        {"why describe": "Cannot change spec.forProvider.cidrBlock ...sailplane.dev/approve-replacement"},
        'patch vpc.ec2.aws.upbound.io/immutable --type merge -p {"spec":{"forProvider":{"cidrBlock":"10.5.0.0/16"}}}',
    ),
    Mistake(
        "in-use",
        together(SUBNET + _IN_VPC, VPC),
        {"why": "still use this resource: Subnet in-use...Delete those too"},
        "delete vpc.ec2.aws.upbound.io/in-use --wait=false",
    ),
]


def seen_by(*commands):
    return [(each, command) for each in MISTAKES for command in commands if each.pattern_for(command)]
