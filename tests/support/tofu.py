"""OpenTofu, with the same AWS plugin, on a plane's emulator."""

import json
import subprocess

from sailplane.builtin.providers.aws.programs import AWS_PLUGIN
from sailplane.programs import pins
from tests.support.programs import fetched, program


class Tofu:
    def __init__(self, folder, emulator, resources):
        self.folder, version = folder, AWS_PLUGIN.version
        mirror = folder / f"mirror/example.org/local/aws/{version}/{pins.this_platform()}"
        mirror.mkdir(parents=True)
        (mirror / "terraform-provider-aws").symlink_to(fetched(AWS_PLUGIN.pin()))
        # Should any call ignore the endpoint, the emulator as its proxy is as far as it gets.
        self._env = dict.fromkeys(("AWS_ENDPOINT_URL", "HTTP_PROXY", "HTTPS_PROXY"), emulator)
        self._env |= {
            "NO_PROXY": "127.0.0.1",
            "AWS_EC2_METADATA_DISABLED": "true",
            "HOME": str(folder),
            "PATH": "/usr/bin:/bin",
        }
        skips = (
            "skip_credentials_validation",
            "skip_requesting_account_id",
            "skip_metadata_api_check",
            "s3_use_path_style",
        )
        provider = {
            "region": "us-east-1",
            "access_key": "tofu",
            "secret_key": "tofu",
            **dict.fromkeys(skips, True),
        }
        required = {"required_providers": {"aws": {"source": "example.org/local/aws", "version": version}}}
        (folder / "main.tf.json").write_text(
            json.dumps({"terraform": required, "provider": {"aws": provider}, "resource": resources})
        )
        self("init", "-plugin-dir=mirror")

    def __call__(self, *arguments):
        done = subprocess.run(
            [program("tofu"), *arguments], cwd=self.folder, env=self._env, capture_output=True, text=True
        )
        assert done.returncode == 0, done.stderr
        return done.stdout
