"""ECR, Artifact Registry and ACR with their clouds' logins, as their documents describe them, behind a tunnel."""

import base64
import json
import os
import time
from contextlib import asynccontextmanager

from aiohttp import web

from sailplane.builtin.providers.azure.auth import credentials
from sailplane.oci.manifests import MANIFEST, digest_of
from tests.support.cluster_identities import google_key
from tests.support.tunnel import tunnelled

ECR = "123456789012.dkr.ecr.eu-west-1.amazonaws.com"
ECR_FIPS = "123456789012.dkr.ecr-fips.us-east-1.amazonaws.com"
GAR, ACR, OTHER = "europe-west1-docker.pkg.dev", "shop.azurecr.io", "registry.example.org"
USERS = {ECR: "AWS", ECR_FIPS: "AWS", GAR: "oauth2accesstoken", ACR: "00000000-0000-0000-0000-000000000000"}
_ECR_APIS = {"api.ecr.eu-west-1.amazonaws.com": ECR, "api.ecr-fips.us-east-1.amazonaws.com": ECR_FIPS}
_GOOGLE, _ENTRA = "oauth2.googleapis.com", "login.microsoftonline.com"


class Clouds:
    """Every registry has each of `content`, by its path's last part. Only the repositories under `public/` are open."""

    def __init__(self):
        self.content = {"v1": b"{}"}
        self.digest = digest_of(b"{}")
        self.logins, self.valid, self.entra_forms, self.realm_host = 0, set(), [], None
        self.sent = []
        """The host and the Authorization header of each request that had one."""

    def issue(self, registry):
        self.logins += 1
        self.valid.add((registry, f"{USERS[registry]}:secret-{self.logins}"))
        return f"secret-{self.logins}"

    async def answer(self, request):
        host, given = request.host, request.headers.get("Authorization", "")
        self.sent += [(host, given)] if given else []
        if host in _ECR_APIS:
            return self._ecr_token(request, _ECR_APIS[host])
        if host == _GOOGLE:
            assert (await request.post())["grant_type"] == "urn:ietf:params:oauth:grant-type:jwt-bearer"
            return web.json_response({"access_token": self.issue(GAR), "expires_in": 3600})
        if host == _ENTRA:
            assert request.path == "/example.org/oauth2/v2.0/token"
            self.entra_forms.append(form := dict(await request.post()))
            assert form["scope"] == "https://containerregistry.azure.net/.default"
            return web.json_response({"access_token": "from-entra", "expires_in": 3600})
        if (host, request.path) == (ACR, "/oauth2/exchange"):
            form = await request.post()
            assert (form["grant_type"], form["service"]) == ("access_token", ACR)
            if form["access_token"] != "from-entra":
                return web.json_response({"errors": [{"message": f"not {form['access_token']}"}]}, status=401)
            return web.json_response({"refresh_token": self.issue(ACR)})
        return self._registry(request, host, given)

    def _ecr_token(self, request, registry):
        assert request.headers["X-Amz-Target"].endswith(".GetAuthorizationToken")
        assert f"/{registry.split('.')[3]}/ecr/aws4_request" in request.headers["Authorization"]
        token = base64.b64encode(f"AWS:{self.issue(registry)}".encode()).decode()
        data = [{"authorizationToken": token, "expiresAt": time.time() + 12 * 3600}]
        return web.json_response({"authorizationData": data})

    def _registry(self, request, host, given):
        scheme, _, encoded = given.partition(" ")
        login = base64.b64decode(encoded).decode()
        if request.path == "/token":
            if login and (host, login) not in self.valid:
                return web.Response(status=401)
            return web.json_response({"token": encoded or base64.b64encode(b"nobody").decode()})
        wanted = "Basic" if ".dkr." in host else "Bearer"
        if scheme != wanted or not ((host, login) in self.valid or request.path.startswith("/v2/public/")):
            challenge = f'{wanted} realm="https://{self.realm_host or host}/token",service="{host}"'
            is_denied = host == GAR and login == "nobody"
            return web.Response(status=403) if is_denied else _challenge(challenge)
        if request.path.endswith("/tags/list"):
            return web.json_response({"tags": [each for each in self.content if ":" not in each]})
        if (body := self.content.get(request.path.rpartition("/")[2])) is None:
            return web.Response(status=404)
        return web.Response(
            body=body, headers={"Docker-Content-Digest": digest_of(body), "Content-Type": MANIFEST}
        )

    def publish_chart(self, archive, version):
        def described(data, media_type):
            self.content[digest_of(data)] = data
            return {"mediaType": media_type, "digest": digest_of(data), "size": len(data)}

        config = json.dumps({"name": "app", "version": version, "apiVersion": "v2"}).encode()
        manifest = {
            "schemaVersion": 2,
            "config": described(config, "application/vnd.cncf.helm.config.v1+json"),
            "layers": [described(archive, "application/vnd.cncf.helm.chart.content.v1.tar+gzip")],
        }
        self.content[version] = json.dumps(manifest).encode()
        described(self.content[version], MANIFEST)


def _challenge(text):
    return web.Response(status=401, headers={"WWW-Authenticate": text})


@asynccontextmanager
async def cloud_registries(folder, monkeypatch):
    """Gives this process an identity in each cloud. No library is left a reason to try a metadata service."""
    for name in [name for name in os.environ if name.startswith(("AWS_", "AZURE_", "GOOGLE_"))]:
        monkeypatch.delenv(name)
    (folder / "key.json").write_text(google_key(project_id="shop", token_uri=f"https://{_GOOGLE}/token")[0])
    (folder / "federated").write_text("pod-token\n")
    for name, value in {
        "DOCKER_CONFIG": folder,
        "AWS_CONFIG_FILE": os.devnull,
        "AWS_SHARED_CREDENTIALS_FILE": os.devnull,
        "AWS_EC2_METADATA_DISABLED": "true",
        "AWS_ACCESS_KEY_ID": "AKIAEXAMPLE",
        "AWS_SECRET_ACCESS_KEY": "example",
        "GOOGLE_APPLICATION_CREDENTIALS": folder / "key.json",
        "AZURE_TENANT_ID": "example.org",
        "AZURE_CLIENT_ID": "app",
        "AZURE_FEDERATED_TOKEN_FILE": folder / "federated",
    }.items():
        monkeypatch.setenv(name, str(value))
    clouds, hosts = Clouds(), [*USERS, OTHER, *_ECR_APIS, _GOOGLE, _ENTRA]
    async with tunnelled(clouds.answer, hosts, folder, monkeypatch) as tunnel:
        monkeypatch.setattr(credentials, "METADATA_SERVICE", f"{os.environ['HTTP_PROXY']}/no-metadata")
        clouds.asked = tunnel.asked
        yield clouds
