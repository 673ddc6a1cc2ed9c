"""The profile for crossplane-contrib/provider-upjet-aws."""

from functools import partial
from pathlib import Path

from sailplane.builtin.providers.aws.catalog import catalog
from sailplane.builtin.providers.aws.programs import AWS_PLUGIN
from sailplane.terraform.catalog.rows import Field, Naming
from scripts.catalog.naming import from_template
from scripts.catalog.probe import ProbeSettings
from scripts.catalog.profile import EXTERNAL_NAME, Profile, read_corrections, read_marks

_VARIABLES = {"setup.client_metadata.account_id": "account", "setup.client_metadata.partition": "partition"}
_REGIONS = ("us-east-1", "us-east-2")


def _joined(separator: str, *attributes: str) -> str:
    return separator.join("{.name}" if name == "name" else f"{{{name}}}" for name in attributes)


def _name_last(argument: str, separator: str, *attributes: str) -> Naming:
    return Naming(argument, import_id=f"{_joined(separator, *attributes)}{separator}{{name}}")


def _api_gateway(_prefix: str, *attributes: str) -> Naming:
    return Naming(import_id=_joined("/", *attributes), external_name=_joined("/", *attributes))


def _arn(region: str, service: str, resource: str) -> str:
    return f"arn:{{partition}}:{service}:{region}:{{account}}:{resource}"


def _probe_strings(attribute: str) -> tuple[str, str] | None:
    if attribute == "region":
        return _REGIONS
    if attribute.endswith(("policy", "json", "document")):
        policy = '{"Version":"2012-10-17","Id":"%d","Statement":[]}'
        return policy % 0, policy % 1
    role = "arn:aws:iam::123456789012:role"
    return (f"{role}/0", f"{role}/1") if "arn" in attribute else None


PROFILE = Profile(
    output=catalog.folder,
    plugin=AWS_PLUGIN,
    probe=ProbeSettings(
        configuration={
            "access_key": "probe",
            "secret_key": "probe",
            "region": _REGIONS[0],
            "max_retries": 1,
            "skip_credentials_validation": True,
            "skip_requesting_account_id": True,
            "skip_metadata_api_check": "true",
        },
        endpoint_variables=("AWS_ENDPOINT_URL",),
        common_values={"region": _REGIONS[0]},
        strings=_probe_strings,
    ),
    corrections=read_corrections(Path(__file__).with_name("corrections.toml")),
    marks=read_marks(Path(__file__).with_name("marks.toml")),
    strategies={
        "identifierFromProviderWithDefaultStub": lambda _stub: Naming(),
        "vpcSecurityGroupRule": lambda: Naming(),
        "frameworkNameAsIdentifier": lambda: Naming("name"),
        "FormattedIdentifierFromProvider": lambda *args: Naming(import_id=_joined(*args)),
        "FormattedIdentifierUserDefinedNameLast": _name_last,
        "apiGatewayFormattedIdentifier": _api_gateway,
        "TemplatedStringAsProviderDefinedIdentifier": partial(from_template, _VARIABLES, ""),
    },
    template_helpers={
        "fullARNTemplate": partial(_arn, "{region}"),
        "regionlessARNTemplate": partial(_arn, ""),
    },
    template_variables=_VARIABLES,
    placeholders=frozenset({"account", "partition", "root_path", "default_bus", "latest"}),
    extractors={
        "ARNExtractor()": "status.atProvider.arn",
        "TerraformID()": "status.atProvider.id",
        "ExternalNameIfClusterActive()": EXTERNAL_NAME,
    },
    # Older releases of upstream's provider asked for a region even in global services.
    common_fields={"region": Field("", "string")},
    native_kinds={
        ("eks", "ClusterAuth"): {
            "lastRefreshTime": Field("last_refresh_time", "string", settable=False),
            "refreshPeriod": Field("", "string", default="10m0s"),
        }
    },
)
