"""A real Prometheus scrapes the running service, and answers every query that ships."""

import json
import re
import shutil
import sys
import time

import pytest
import yaml

from tests.support.pictures import saved, sign
from tests.support.servers import eventually, free_port, running, service

pytestmark = pytest.mark.deploy
METRICS_PORT = "QUADTEXT_METRICS_PORT"


def scaling_rule(root):
    """The series that the adapter looks for, and its query for the pod `first`."""
    [rule] = yaml.safe_load((root / "k8s/prometheus-adapter.yaml").read_text())["rules"]["custom"]
    series = rule["seriesQuery"].partition("{")[0]
    parts = {"GroupBy": "pod", "Series": series, "LabelMatchers": 'pod="first"'}
    return series, re.sub(r"<<\.(\w+)>>", lambda match: parts[match[1]], rule["metricsQuery"])


def prometheus_on(tools, folder):
    port = free_port()
    paths = f"--config.file={folder}/prometheus.yml", f"--storage.tsdb.path={folder}/data"
    command = [tools / "prometheus", *paths, f"--web.listen-address=127.0.0.1:{port}"]
    return running(command, port, "/-/ready")


def values(prometheus, query, **options):
    found = prometheus.get("/api/v1/query", params={"query": query, **options}).json()["data"]
    return [float(each["value"][1]) for each in found["result"] if each["value"][1] != "NaN"]


def test_the_pods_and_compose_scrape_the_port_that_needs_no_key(root):
    pod = yaml.safe_load((root / "k8s/base/deployment.yaml").read_text())["spec"]["template"]
    variables = {each["name"]: each["value"] for each in pod["spec"]["containers"][0]["env"]}
    assert pod["metadata"]["annotations"]["prometheus.io/port"] == variables[METRICS_PORT]

    compose = yaml.safe_load((root / "docker-compose.yml").read_text())["services"]
    [job] = yaml.safe_load((root / "docker/prometheus/prometheus.yml").read_text())[
        "scrape_configs"
    ]
    [targets] = job["dns_sd_configs"]
    for name in targets["names"]:
        assert int(compose[name]["environment"][METRICS_PORT]) == targets["port"]


def test_the_scaling_query_answers_at_one_scrape_a_minute(tools, root, tmp_path):
    """Prometheus is given six past minutes in which four pages wait, and one scrape fails."""
    (series, query), start, files = scaling_rule(root), int(time.time()) - 600, free_port()
    samples = (
        f'{series}{{pod="first"}} {240 * n} {start + 60 * n}000\n' for n in (0, 1, 2, 4, 5, 6)
    )
    (tmp_path / "metrics.txt").write_text("".join(samples))
    job = {"job_name": "past", "metrics_path": "/metrics.txt", "scrape_interval": "500ms"}
    job["static_configs"] = [{"targets": [f"127.0.0.1:{files}"]}]
    (tmp_path / "prometheus.yml").write_text(yaml.safe_dump({"scrape_configs": [job]}))
    serve = [sys.executable, "-m", "http.server", "-b", "127.0.0.1", "-d", tmp_path, files]
    with running(serve, files, "/"), prometheus_on(tools, tmp_path) as prometheus:
        eventually(lambda: values(prometheus, query, time=start + 360))
        found = [values(prometheus, query, time=start + second) for second in range(185, 400, 10)]
    assert found == [[pytest.approx(4)]] * len(found)


@pytest.fixture
def server():
    port = free_port()
    with service(api_keys="key", metrics_port=port) as server:
        server.metrics_port = port
        yield server


def test_every_dashboard_alert_and_scaling_query_finds_its_series(server, tools, root, tmp_path):
    folder = shutil.copytree(root / "docker/prometheus", tmp_path / "config")
    config = yaml.safe_load((folder / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
    labels = {"namespace": "quadtext", "pod": "first"}
    del config["scrape_configs"][0]["dns_sd_configs"]
    config["scrape_configs"][0]["static_configs"] = [
        {"targets": [f"127.0.0.1:{server.metrics_port}"], "labels": labels}
    ]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))

    panels = json.loads((root / "docker/grafana/dashboard.json").read_text())["panels"]
    alerts = yaml.safe_load((folder / "alerts.yml").read_text())["groups"][0]["rules"]
    queries = [
        *(
            target["expr"].replace("$__rate_interval", "1m")
            for panel in panels
            for target in panel["targets"]
        ),
        # Without its comparison, an alert's expression has a value while all is well.
        *(re.sub(r" [<>] [\d.]+$", "", alert["expr"]) for alert in alerts),
        scaling_rule(root)[1],
    ]
    with prometheus_on(tools, folder) as prometheus:

        def has_seen_traffic():
            server.post("/detect", content=saved(sign()), headers={"authorization": "Bearer key"})
            return values(prometheus, 'increase(quadtext_requests_total{route="/detect"}[1m]) > 5')

        eventually(has_seen_traffic)
        assert [query for query in queries if not values(prometheus, query)] == []
        rules = prometheus.get("/api/v1/rules").json()["data"]["groups"][0]["rules"]
        assert [rule["health"] for rule in rules] == ["ok"] * len(alerts)
