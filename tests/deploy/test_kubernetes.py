"""Each overlay, before a real API server."""

import json
import subprocess

import pytest
import yaml

from tests.support.servers import free_port, running

pytestmark = pytest.mark.deploy


@pytest.fixture(scope="module")
def kubectl(tools, tmp_path_factory):
    folder, (store, peer, api) = tmp_path_factory.mktemp("cluster"), (free_port() for _ in range(3))
    key, tokens, clients = folder / "key.pem", folder / "tokens.csv", f"http://127.0.0.1:{store}"
    subprocess.run(["openssl", "genrsa", "-out", key, "2048"], check=True)
    tokens.write_text("local,admin,1,system:masters\n")

    def kubectl(*arguments, stdin=None):
        command = [tools / "kubectl", f"--server=https://127.0.0.1:{api}", "--token=local"]
        command += [f"--certificate-authority={folder}/apiserver.crt", f"--cache-dir={folder}"]
        command += ["--kubeconfig=/dev/null", "--warnings-as-errors", *arguments]
        return subprocess.run(command, input=stdin, capture_output=True, text=True)

    etcd = [
        tools / "etcd",
        f"--data-dir={folder}/etcd",
        f"--listen-peer-urls=http://127.0.0.1:{peer}",
    ]
    etcd += [f"--listen-client-urls={clients}", f"--advertise-client-urls={clients}"]
    server = [
        tools / "kube-apiserver",
        f"--etcd-servers={clients}",
        f"--secure-port={api}",
        f"--cert-dir={folder}",
        f"--token-auth-file={tokens}",
        f"--service-account-key-file={key}",
        f"--service-account-signing-key-file={key}",
        "--service-account-issuer=https://127.0.0.1",
        "--bind-address=127.0.0.1",
        "--advertise-address=127.0.0.1",
        "--endpoint-reconciler-type=none",
        "--service-cluster-ip-range=10.0.0.0/24",
        # No controller runs here to make a namespace's service account.
        "--disable-admission-plugins=ServiceAccount",
    ]
    with (
        running(etcd, store, "/health"),
        running(server, api, lambda: kubectl("get", "--raw=/readyz").returncode == 0),
    ):
        yield kubectl


@pytest.mark.parametrize("overlay", ["cpu", "gpu", "gpu-shared-cache"])
def test_the_overlay_is_accepted_and_its_pod_is_restricted(kubectl, tools, root, overlay):
    text = subprocess.check_output(
        [tools / "kustomize", "build", root / "k8s/overlays" / overlay], text=True
    )
    applied = kubectl("apply", "--validate=strict", "-f-", stdin=text)
    assert applied.returncode == 0, applied.stderr

    [spec] = (
        item["spec"]["template"]["spec"]
        for item in yaml.safe_load_all(text)
        if item["kind"] == "Deployment"
    )
    pod = {"apiVersion": "v1", "kind": "Pod", "metadata": {"name": "trial"}, "spec": spec}
    create = "create", "--namespace=quadtext", "--dry-run=server", "-f-"
    assert kubectl(*create, stdin=json.dumps(pod)).returncode == 0
    assert ("nvidia.com/gpu" in spec["containers"][0]["resources"]["limits"]) == (overlay != "cpu")
    assert spec["enableServiceLinks"] is False
    spec["securityContext"]["runAsNonRoot"] = False
    assert "PodSecurity" in kubectl(*create, stdin=json.dumps(pod)).stderr
