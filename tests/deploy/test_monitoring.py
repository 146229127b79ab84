"""A real Prometheus scrapes the running service, and answers every query that ships."""

import json
import re
import shutil

import pytest
import yaml

from tests.support.pictures import saved, sign
from tests.support.servers import eventually, free_port, running

pytestmark = pytest.mark.deploy


def test_every_dashboard_alert_and_scaling_query_finds_its_series(server, tools, root, tmp_path):
    folder, port = shutil.copytree(root / "docker/prometheus", tmp_path / "config"), free_port()
    config = yaml.safe_load((folder / "prometheus.yml").read_text())
    config["global"] = {"scrape_interval": "500ms", "evaluation_interval": "500ms"}
    labels = {"namespace": "quadtext", "pod": "first"}
    del config["scrape_configs"][0]["dns_sd_configs"]
    config["scrape_configs"][0]["static_configs"] = [
        {"targets": [f"127.0.0.1:{server.port}"], "labels": labels}
    ]
    (folder / "prometheus.yml").write_text(yaml.safe_dump(config))

    panels = json.loads((root / "docker/grafana/dashboard.json").read_text())["panels"]
    alerts = yaml.safe_load((folder / "alerts.yml").read_text())["groups"][0]["rules"]
    [scaling] = yaml.safe_load((root / "k8s/prometheus-adapter.yaml").read_text())["rules"][
        "custom"
    ]
    parts = {
        "GroupBy": "pod",
        "Series": scaling["seriesQuery"].partition("{")[0],
        "LabelMatchers": 'pod="first"',
    }
    queries = [
        *(target["expr"] for panel in panels for target in panel["targets"]),
        # Without its comparison, an alert's expression has a value while all is well.
        *(re.sub(r" [<>] [\d.]+$", "", alert["expr"]) for alert in alerts),
        re.sub(r"<<\.(\w+)>>", lambda match: parts[match[1]], scaling["metricsQuery"]),
    ]
    command = [tools / "prometheus", f"--config.file={folder}/prometheus.yml"]
    command += [f"--storage.tsdb.path={tmp_path}/data", f"--web.listen-address=127.0.0.1:{port}"]
    with running(command, port, "/-/ready") as prometheus:

        def values(query):
            series = prometheus.get("/api/v1/query", params={"query": query}).json()["data"][
                "result"
            ]
            return [each["value"][1] for each in series if each["value"][1] != "NaN"]

        def has_seen_traffic():
            server.post("/detect", content=saved(sign()))
            return values('increase(quadtext_requests_total{route="/detect"}[1m]) > 5')

        eventually(has_seen_traffic)
        assert [query for query in queries if not values(query)] == []
        rules = prometheus.get("/api/v1/rules").json()["data"]["groups"][0]["rules"]
        assert [rule["health"] for rule in rules] == ["ok"] * len(alerts)
