"""AWS examples, upstream's and our own, made so that all of them can run at once.

Upstream's come from the shared folder. For the services that it lacks, they come from the checkout of
provider-upjet-aws that SAILPLANE_UPJET_AWS names, if it is set. Ours are in `own/`.

Each file's objects get a prefix and a label of their own, and files that ask for the same names in AWS get
different accounts. What a file refers to but lacks is taken from the files beside it.
"""

import itertools
import json
import os
import re
from dataclasses import dataclass, field
from functools import cache
from pathlib import Path

import pytest

from sailplane.api.objects import GVK, annotations_of, clone, dig, labels_of, name_of
from sailplane.builtin.providers.aws.catalog import catalog
from sailplane.formats.yaml import read_documents
from sailplane.managed.fields.paths import blocks_at, listed
from sailplane.terraform.catalog import conversion, managed_kind
from tests.support import objects as k
from tests.support.sampling import sample_step, sampled
from tests.support.shared import shared_path
from tests.sweeps import gaps

NAMESPACE = "upbound-system"
EXTERNAL_NAME = "crossplane.io/external-name"
ACCOUNT = "000000000000"
"""A placeholder for an example's account number, until an account is assigned."""
OWN = Path(__file__).with_name("own")
# Fields in which an example names another of its objects without a reference, with the kind of that object.
_NAMED_BY = {"autoscalingGroupName": "AutoscalingGroup", "cluster": "Cluster", "s3Bucket": "Bucket"}
SERVICES = (
    *("acm", "apigatewayv2", "autoscaling", "cloudfront", "cloudwatch", "cloudwatchevents", "cloudwatchlogs"),
    *("cognitoidp", "dynamodb", "ec2", "ecr", "ecs", "efs", "eks", "elasticache", "elbv2", "iam", "kinesis"),
    *("kms", "lambda", "opensearch", "rds", "route53", "s3", "secretsmanager", "sfn", "sns", "sqs", "ssm"),
    "wafv2",
)
SLOW = {
    "cloudfront/own/distribution",
    "ecs/own/service",
    "elasticache/own/caches",
    "elbv2/own/load-balancer",
    "opensearch/own/domain",
}
"""Our examples for which the plugin waits for a minute or more, even on the emulator."""


@dataclass
class Example:
    name: str
    objects: list
    obstacle: str = ""
    """Why it cannot run anywhere as it stands."""
    secrets: list = field(default_factory=list)
    account: str = ""

    @property
    def service(self):
        return self.name.partition("/")[0]

    @property
    def is_own(self):
        return self.name.split("/")[1] == "own"


def kind_of(obj):
    kind = catalog.find(GVK.of(obj).group, obj["kind"])
    return kind if kind and kind.version(GVK.of(obj).version) else None


def stored(obj):
    kind = kind_of(obj)
    return conversion.convert(obj, f"{kind.group}/{kind.storage}", kind)


def links_of(obj, others):
    """For each reference of a stored object: its block, the reference, and the targets among `others`."""
    for reference in managed_kind.managed_kind(kind_of(obj), None).references:
        candidates = [each for each in others if str(GVK.of(each)) == str(reference.target)]
        for _, block in blocks_at(obj["spec"]["forProvider"], reference.parent):
            if block.get(reference.value_field):
                continue
            if refs := listed(block.get(reference.ref_field)):
                named = {name_of(each): each for each in candidates}
                yield block, reference, [named.get(ref["name"]) for ref in refs]
            elif (selector := block.get(reference.selector_field)) is not None:
                wanted = selector.get("matchLabels", {}).items()
                found = [
                    each
                    for each in candidates
                    if wanted <= labels_of(each).items() and _identity(each) != _identity(obj)
                ]
                yield block, reference, (found if reference.many else found[:1]) or [None]


@cache
def examples():
    upstream = _upstream_files()
    own = {
        path: "{}/own/{}".format(*path.relative_to(OWN).with_suffix("").parts)
        for path in sorted(OWN.glob("*/*.yaml"))
    }
    files = {path: _read(path) for path in upstream | own}
    found, claimed = [], []
    for number, (path, name) in enumerate((upstream | own).items()):
        example = Example(name, [obj for obj in files[path] if _is_aws(obj)])
        if path in upstream:
            beside = [obj for other in files if other.parent == path.parent for obj in files[other]]
            usable = [obj for obj in beside if _is_aws(obj) and kind_of(obj)]
            example.obstacle = _complete(example.objects, usable) or gaps.INCOMPLETE.get(name, "")
        _isolate(example, f"e{number}", [obj for obj in files[path] if obj["kind"] == "Secret"])
        _give_account(example, claimed)
        found += [example] if example.objects else []
    return found


def _upstream_files():
    """The name of each example, by its path. Those of the shared folder come first."""
    shared = shared_path("upstream/aws/examples")
    folders = [shared / service for service in SERVICES if (shared / service).is_dir()]
    if checkout := os.environ.get("SAILPLANE_UPJET_AWS"):
        others = [Path(checkout, "examples", each) for each in SERVICES if not (shared / each).is_dir()]
        if absent := [each for each in others if not each.is_dir()]:
            pytest.fail(
                f"SAILPLANE_UPJET_AWS must name a checkout of provider-upjet-aws, but {absent[0]} is absent"
            )
        folders += others
    return {
        path: str(path.relative_to(folder.parent).with_suffix(""))
        for folder in folders
        for path in sorted(folder.rglob("*.yaml"))
    }


def named(candidates):
    """SAILPLANE_EXAMPLES, a regular expression, picks examples by name."""
    return [each for each in candidates if re.search(os.environ.get("SAILPLANE_EXAMPLES", ""), each.name)]


def picked(candidates):
    return sampled(named(candidates))


def for_the_sweep():
    """The examples to sweep. Our own quick ones are in every sample, so that a small sample has nearly all services."""
    chosen = named(examples())
    always = [each for each in chosen if each.is_own and each.name not in SLOW]
    others = [each for each in chosen if each not in always]
    if sample_step() > 1:  # The plugin waits ten minutes for an OpenSearch domain, which CI has no time for.
        others = [each for each in others if each.service != "opensearch"]
    return sampled(others) + always


def _is_aws(obj):
    return ".aws." in obj["apiVersion"]


def _identity(obj):
    return str(GVK.of(obj)), name_of(obj)


def _read(path):
    count = itertools.count()
    text = re.sub(r"\$\{Rand\.\w+\}", lambda _: f"RANDOM{next(count)}", path.read_text())
    text = re.sub(r"(?m)(?<=: )\$\{[\w.]*(account|owner)_id\}$", f'"{ACCOUNT}"', text)
    text = re.sub(r"\$\{[\w.]*(account|owner)_id\}", ACCOUNT, text)
    text = text.replace("${jsonencode(", "PLACEHOLDER(").replace("${...}", "PLACEHOLDER")
    text = re.sub(r"\$\{(aws_|data\.|network)[\w.]+\}", "PLACEHOLDER", text)
    return [document.value for document in read_documents(text.encode(), str(path))]


def _complete(objects, beside):
    for obj in objects:  # The loop appends to `objects`.
        if kind_of(obj) is None:
            return f"there is no {obj['kind']} in {obj['apiVersion']}"
        if field_ := undeclared(obj):
            return f"upstream's own CRD refuses its {field_}"
        if "PLACEHOLDER" in str(obj["spec"]):
            return "it has a placeholder for a resource that it does not describe"
        within, around = links_of(stored(obj), objects), links_of(stored(obj), beside)
        for (_, reference, targets), (_, _, others) in list(zip(within, around, strict=True)):
            for target, other in zip(targets, others, strict=False):
                if not (target or other):
                    return f"it refers to a {reference.target.kind} that no file beside it has"
                if not target and _identity(other) not in map(_identity, objects):
                    objects.append(other)
    return ""


@cache
def _index():
    paths = shared_path("upstream/aws/index").glob("crds-*.json")
    managed_kind = [kind for path in paths for kind in json.loads(path.read_text())]
    return {
        (f"{kind['group']}/{each['name']}", kind["kind"]): each
        for kind in managed_kind
        for each in kind["versions"]
    }


def undeclared(obj):
    def misfit(value, shape):
        if shape == "selector":
            shape = dict.fromkeys(("matchLabels", "matchControllerRef", "namespace", "policy"), "any")
        if shape == "string" and isinstance(value, bool):
            return "type"
        if isinstance(shape, str) or value is None:
            return None
        if type(value) is not type(shape):
            return "shape"
        if isinstance(shape, list):
            return next(filter(None, (misfit(item, shape[0]) for item in value)), None)
        return next(
            (name for name, item in value.items() if name not in shape or misfit(item, shape[name])), None
        )

    version = _index()[obj["apiVersion"], obj["kind"]]
    return misfit(
        obj["spec"], dict.fromkeys(version["specFields"], "any") | {"forProvider": version["forProvider"]}
    )


def _isolate(example, token, secrets):
    data = {name_of(secret): secret for secret in secrets}
    names = {(obj["kind"], name_of(obj)) for obj in example.objects}
    wanted = {}

    def changed(value, key=""):
        if isinstance(value, list):
            return [changed(item, key) for item in value]
        if isinstance(value, str) and (_NAMED_BY.get(key), value) in names:
            return f"{token}-{value}"
        if isinstance(value, str):
            return re.sub(r"RANDOM(\d+)", rf"{token}r\1", value)
        if not isinstance(value, dict):
            return value
        value = {name: changed(item, name) for name, item in value.items()}
        if key.endswith("Selector") and key not in ("sourceSelector", "matchSelector"):
            value["matchLabels"] = value.get("matchLabels", {}) | {"example": token}
        elif key.endswith(("Ref", "Refs")) and "name" in value:
            if key.endswith("SecretRef"):
                wanted.setdefault(value["name"], set()).add(value.get("key", "key"))
            value["name"] = f"{token}-{value['name']}"
            value |= {"namespace": NAMESPACE} if "namespace" in value else {}
        return value

    example.objects = [changed(clone(obj)) for obj in example.objects]
    for obj in example.objects:
        metadata = obj["metadata"]
        metadata |= {"name": f"{token}-{metadata['name']}", "labels": {**labels_of(obj), "example": token}}
        metadata.pop("namespace", None)
        metadata |= {"namespace": NAMESPACE} if ".m." in obj["apiVersion"] else {}
        if obj["kind"] == "Bucket" and EXTERNAL_NAME in annotations_of(obj):  # Bucket names are global.
            metadata["annotations"][EXTERNAL_NAME] += f"-{token}"
    for name, keys in wanted.items():
        given = {part: dig(data.get(name), part) or {} for part in ("data", "stringData")}
        missing = keys - given["data"].keys() - given["stringData"].keys()
        given["stringData"] |= dict.fromkeys(missing, "Made-up-for-the-sweep-1")
        example.secrets.append(k.make("v1", "Secret", f"{token}-{name}", NAMESPACE, **given))


def claims_of(obj):
    """The names that the object takes in its account, which no other resource there can have.

    A kind without tags or parents counts as a setting of the account.
    """
    parameters, kind = dig(obj, "spec", "forProvider") or {}, kind_of(obj)
    names = [
        v
        for name, v in parameters.items()
        if re.fullmatch(r"name|identifier|url|creationToken|\w+Name", name)
    ]
    if obj["kind"] in (
        "LB",
        "ClusterSnapshot",
        "AccountAlias",
    ):  # Their names are unique, whatever their parents.
        return {(obj["kind"], None, "any")}
    has_parent = any(name.endswith(("Ref", "Selector")) and "Secret" not in name for name in parameters)
    if EXTERNAL_NAME in annotations_of(obj):
        names = [annotations_of(obj)[EXTERNAL_NAME]]
    elif kind and not kind.row.naming.argument and (has_parent and obj["kind"] != "Instance"):
        names = (
            names if kind.group.startswith(("iam", "sqs", "secrets", "cloudwatch", "efs", "elbv2")) else []
        )
    elif (kind and not kind.row.naming.argument and "tags" not in kind.row.fields) or obj["kind"].startswith(
        ("Default", "AvailabilityZone")
    ):
        names = ["setting"]
    elif kind and kind.row.naming.argument:
        names = []
    return {(obj["kind"], parameters.get("region"), str(name)) for name in names}


def _give_account(example, claimed):
    claims = set() if example.obstacle else set().union(*map(claims_of, example.objects))
    lane = next((lane for lane, taken in enumerate(claimed) if not claims & taken), len(claimed))
    claimed[lane : lane + 1] = [claims.union(*claimed[lane : lane + 1])]
    example.account = str(100_000_000_000 + lane)

    def filled(value):
        if isinstance(value, list | dict):
            return (
                [*map(filled, value)] if isinstance(value, list) else {n: filled(v) for n, v in value.items()}
            )
        return value.replace(ACCOUNT, example.account) if isinstance(value, str) else value

    example.objects = filled(example.objects)
    for obj in example.objects:
        kind = {"kind": "ClusterProviderConfig"} if ".m." in obj["apiVersion"] else {}
        obj["spec"]["providerConfigRef"] = {"name": example.account, **kind}
