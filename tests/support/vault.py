"""A real Vault, with the mounts kv1 and kv2."""

import json
import os
import subprocess
from contextlib import contextmanager

from tests.support.programs import program
from tests.support.registry import free_port, listening


class Vault:
    def __init__(self, folder):
        self.port, self.token, self._program = free_port(), "", program("vault")
        self.url = f"http://127.0.0.1:{self.port}"
        listener = {"tcp": {"address": f"127.0.0.1:{self.port}", "tls_disable": True}}
        config = {
            "storage": {"inmem": {}},
            "listener": listener,
            "disable_mlock": True,
            "disable_clustering": True,
        }
        (folder / "vault.json").write_text(json.dumps(config))
        self.argv = [self._program, "server", f"-config={folder / 'vault.json'}"]

    def __call__(self, *arguments, check=True):
        env = {"VAULT_ADDR": self.url, "VAULT_TOKEN": self.token, "VAULT_FORMAT": "json", "HOME": os.sep}
        done = subprocess.run([self._program, *map(str, arguments)], env=env, capture_output=True, text=True)
        assert not (check and done.returncode), done.stderr
        return json.loads(done.stdout) if done.stdout.startswith("{") else None

    def entry(self, path):
        data = (self("kv", "get", path, check=False) or {}).get("data") or {}
        return data.get("data", data) or {}


@contextmanager
def open_vault(folder):
    vault = Vault(folder)
    with listening(vault.argv, vault.port):
        made = vault("operator", "init", "-key-shares=1", "-key-threshold=1")
        vault.token, vault.key = made["root_token"], made["unseal_keys_b64"][0]
        vault("operator", "unseal", vault.key)
        for version in "12":
            vault("secrets", "enable", f"-path=kv{version}", f"-version={version}", "kv")
        yield vault
