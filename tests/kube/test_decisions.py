import pytest

from sailplane.api.errors import Expired, Forbidden
from sailplane.errors import SailplaneError
from sailplane.kube.config import ClusterConfig, load_kubeconfig
from sailplane.kube.proxies import proxy_for
from sailplane.kube.transport import retry_delay
from sailplane.kube.watch import WatchState


def test_a_bookmark_advances_and_a_410_lists_again_without_alarm():
    position = WatchState("1")
    assert position.advance({"type": "BOOKMARK", "object": {"metadata": {"resourceVersion": "7"}}}) is None
    assert position.version == "7"
    with pytest.raises(Expired) as expired:
        position.advance({"type": "ERROR", "object": {"code": 410}})
    assert position.fail(expired.value) is None and position.version is None
    assert position.fail(Forbidden("no"))


@pytest.mark.parametrize(
    ("method", "code", "header", "delay"),
    [("POST", 429, "3", 3), ("GET", 429, None, 1), ("GET", 503, "2", 2), ("POST", 503, "2", None)],
)
def test_only_what_the_server_did_not_act_on_is_sent_again(method, code, header, delay):
    assert retry_delay(method, code, header) == delay


@pytest.mark.parametrize(
    ("host", "proxied"),
    [("a.example.org", True), ("a.inner.test", False), ("10.1.2.3", False), ("127.0.0.1", False)],
)
def test_no_proxy(host, proxied):
    environment = {"HTTPS_PROXY": "proxy.test:3128", "no_proxy": ".inner.test, 10.0.0.0/8"}
    assert bool(proxy_for(ClusterConfig(f"https://{host}"), environment)) == proxied


def test_kubeconfigs_merge_and_the_first_wins(tmp_path):
    (tmp_path / "a").write_text("current-context: c\nclusters: [{name: k, cluster: {server: first.test}}]")
    (tmp_path / "b").write_text(
        "clusters: [{name: k, cluster: {server: second.test}}]\nusers: [{name: u, user: {tokenFile: t}}]\n"
        "contexts: [{name: c, context: {cluster: k, user: u, namespace: n1}}]"
    )
    paths = [tmp_path / name for name in ("absent", "a", "b")]
    config = load_kubeconfig(paths)
    assert (config.server, config.namespace, config.token_file) == (
        "https://first.test",
        "n1",
        tmp_path / "t",
    )
    with pytest.raises(SailplaneError, match=r"no context 'd'.*found: c"):
        load_kubeconfig(paths, "d")
