"""Merges the ImageConfigs that match an image. For each setting, the longest matching prefix wins."""

from collections.abc import Sequence
from dataclasses import dataclass

from sailplane.api.objects import Obj, dig, name_of


@dataclass(frozen=True, slots=True)
class EffectiveImageConfig:
    resolved: str
    pull_secret: str
    verification: Obj | None
    runtime_config: str
    applied: list[Obj]
    """The ImageConfigs that were used, for `status.appliedImageConfigRefs`."""


def effective_config(image: str, configs: Sequence[Obj]) -> EffectiveImageConfig:
    """The settings for `image`. It is rewritten first, and the other settings are matched against the new name.

    Verification and the runtime config fall back to the old name, so a rewrite never skips a signature check.
    """
    applied = []

    def best(reason: str, images: Sequence[str], *path: str) -> tuple[str, Obj | None]:
        for each in images:
            matches = [
                (match["prefix"], config)
                for config in configs
                if dig(config, "spec", *path)
                for match in dig(config, "spec", "matchImages") or ()
                if each.startswith(match["prefix"])
            ]
            if matches:
                prefix, config = max(matches, key=lambda pair: len(pair[0]))
                applied.append({"name": name_of(config), "reason": reason})
                return prefix, dig(config, "spec", *path)
        return "", None

    prefix, rewrite = best("RewriteImage", [image], "rewriteImage")
    resolved = rewrite["prefix"] + image.removeprefix(prefix) if rewrite else image
    secret = best("SetImagePullSecret", [resolved], "registry", "authentication", "pullSecretRef")[1]
    verification = best("VerifyImage", [resolved, image], "verification")[1]
    runtime = best("ConfigureRuntime", [resolved, image], "runtime", "configRef")[1]
    return EffectiveImageConfig(
        resolved, dig(secret, "name") or "", verification, dig(runtime, "name") or "", applied
    )
