"""The rules for external names that follow from the index. aws_corrections.toml has the others."""

import re
from string import Formatter

from sailplane.terraform.catalog.rows import Naming
from sailplane.terraform.plugin.schema import Block

_NAMED_BY_AWS = {"IdentifierFromProvider", "identifierFromProviderWithDefaultStub", "vpcSecurityGroupRule"}
_TEMPLATE_VALUES = {
    "external_name": "name",
    "setup.configuration.region": "region",
    "setup.client_metadata.account_id": "account",
    "setup.client_metadata.partition": "partition",
    "parameters.name": ".name",
}
_NO_ATTRIBUTES = {"name", "account", "partition", "root_path", "default_bus", "latest"}


def naming_rule(strategy: str, args: list[str]) -> Naming | None:
    """None where the index says too little."""
    match strategy, args:
        case _ if strategy in _NAMED_BY_AWS:
            return Naming()
        case "NameAsIdentifier" | "frameworkNameAsIdentifier", _:
            return Naming("name")
        case "ParameterAsIdentifier", [argument]:
            return Naming(argument)
        case "FrameworkResourceWithComputedIdentifier", [attribute, *_]:
            return Naming(external_name=f"{{{attribute}}}")
        case "FormattedIdentifierFromProvider", [separator, *keys]:
            return Naming(import_id=_joined(separator, keys))
        case "FormattedIdentifierUserDefinedNameLast", [argument, separator, *keys]:
            return Naming(argument, import_id=f"{_joined(separator, keys)}{separator}{{name}}")
        case "apiGatewayFormattedIdentifier", [_, *keys]:
            return Naming(import_id=_joined("/", keys), external_name=_joined("/", keys))
        case "TemplatedStringAsIdentifier", [argument, service, resource]:
            return _templated(argument, _arn(service, resource))
        case "TemplatedStringAsIdentifier", [argument, template]:
            return _templated(argument, template)
        case "TemplatedStringAsProviderDefinedIdentifier" | "TemplatedStringAsIdentifierWithNoName", _ if (
            args
        ):
            return _templated("", _arn(*args) if len(args) == 2 else args[0])
    return None


def fits(naming: Naming, block: Block) -> bool:
    """Whether the plugin has every attribute that the rule speaks of."""
    templates = (
        naming.import_id
        + naming.provided_id
        + ("" if naming.argument else naming.external_name)
        + "".join(naming.occupant)
    )
    names = {name for _, choices, _, _ in Formatter().parse(templates) for name in (choices or "").split("|")}
    paths = (
        names - _NO_ATTRIBUTES | {naming.argument, naming.read_by, *naming.content, *naming.identity}
    ) - {""}
    return {path.lstrip(".").partition(".")[0] for path in paths} <= block.type[1].keys()


def _joined(separator: str, keys: list[str]) -> str:
    return separator.join("{.name}" if key == "name" else f"{{{key}}}" for key in keys)


def _arn(service: str, resource: str) -> str:
    return f"arn:{{partition}}:{service}:{{region}}:{{account}}:{resource}"


def _templated(argument: str, template: str) -> Naming | None:
    import_id = re.sub(
        r"\{\{\s*\.([\w.]+)\s*\}\}",
        lambda match: "{" + _TEMPLATE_VALUES.get(match[1], match[1].removeprefix("parameters.")) + "}",
        template,
    )
    if "{{" in import_id:
        return None
    is_part_of_id = not argument and "{name}" in import_id
    return Naming(argument, import_id=import_id, external_name="{id:last}" if is_part_of_id else "{id}")
