"""Load tests that check every reply and stop by themselves.

locust -f load_tests/locustfile.py --headless [--scenario steady|spike|soak|mixed] [--seconds N]
"""

import os
import random
import sys
import time
from argparse import ArgumentParser
from typing import Any

import requests
import samples
from locust import FastHttpUser, LoadTestShape, events, task
from locust.env import Environment

# Each scenario's length in seconds, and its users in each equal part of that time.
SCENARIOS = {
    "steady": (60, [8]),
    "spike": (60, [4, 200, 4]),
    "soak": (1800, [8]),
    "mixed": (120, [16]),
}
UPLOADS: list[samples.Sample] = []
HEADERS = {"Content-Type": "image/jpeg"}
if keys := os.environ.get("QUADTEXT_API_KEYS", "").replace(",", " ").split():
    HEADERS["Authorization"] = f"Bearer {keys[0]}"


@events.init_command_line_parser.add_listener
def add_options(parser: ArgumentParser) -> None:
    default = os.environ.get("LOCUST_SCENARIO", "steady")
    parser.add_argument("--scenario", choices=list(SCENARIOS), default=default)
    parser.add_argument("--seconds", type=float, help="instead of the scenario's own length")


@events.test_start.add_listener
def choose_uploads(environment: Environment) -> None:
    """Leave out the few signs that the model misreads even alone: they say nothing about load."""
    scenario, url = environment.parsed_options.scenario, environment.host or Uploader.host
    signs = samples.signs() if scenario in ("steady", "spike") else samples.mixed()
    with requests.Session() as session:
        session.trust_env = False
        replies = [session.post(f"{url}/detect", sign.data, headers=HEADERS) for sign in signs]
    read = [
        s for s, reply in zip(signs, replies, strict=True) if reply.json().get("text") == s.text
    ]
    print(f"{len(read)} of {len(signs)} signs are read rightly alone", file=sys.stderr)
    # Where many are misread, the fault is not the model's, and all are kept so that the test fails.
    UPLOADS[:] = read if len(read) >= 0.9 * len(signs) else signs
    UPLOADS.extend(samples.bad() * 4 if scenario == "mixed" else [])


class Scenario(LoadTestShape):
    def tick(self) -> tuple[int, float] | None:
        options = self.runner.environment.parsed_options
        seconds, users = SCENARIOS[options.scenario]
        part = int(len(users) * self.get_run_time() / (options.seconds or seconds))
        return (users[part], 100) if part < len(users) else None


class Uploader(FastHttpUser):
    host = "http://127.0.0.1:8000"

    @task
    def detect(self) -> None:
        scenario = self.environment.parsed_options.scenario
        sample, headers = random.choice(UPLOADS or samples.signs()), dict(HEADERS)
        request: dict[str, Any] = {"headers": headers, "name": sample.name, "catch_response": True}
        wait = 0.0
        with self.client.post("/detect", sample.data, **request) as reply:
            if scenario == "spike" and reply.status_code == 503 and "Retry-After" in reply.headers:
                reply.request_meta["name"] = "refused"
                wait = float(reply.headers["Retry-After"])
                reply.success()
            elif reply.status_code != sample.status:
                reply.failure(f"status {reply.status_code}, not {sample.status}")
            elif sample.status == 200 and reply.json()["text"] != sample.text:
                reply.failure(f"read {reply.json()['text']!r}, not {sample.text!r}")
            else:
                reply.success()
        time.sleep(wait)
