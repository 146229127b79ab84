"""The example in docs/web.md, served from an origin of its own."""

import re
import sys
from pathlib import Path

from playwright.sync_api import expect

from tests.support.browsing import upload
from tests.support.servers import free_port, running, service

MANUAL = (Path(__file__).parents[2] / "docs/web.md").read_text()


def test_the_example_reads_a_file_only_where_its_origin_is_listed(visit, server, tmp_path):
    (example,) = re.findall(r"```html\n(.*?)```", MANUAL, re.S)
    (variable,) = re.findall(r"^(QUADTEXT_\w+)=http", MANUAL, re.M)
    port = free_port()
    command = [sys.executable, "-m", "http.server", "--bind", "127.0.0.1", port]
    with (
        running(command, port, "/", cwd=tmp_path) as site,
        service(environment={variable: site.url}) as listing,
    ):
        cases = [
            (listing, upload(), "HOTEL Market"),
            (listing, upload(b"plain words"), "supported kind"),
            (server, upload(), "Not read: Failed to fetch"),
        ]
        for api, file, shown in cases:
            (tmp_path / "index.html").write_text(example.replace("http://127.0.0.1:8000", api.url))
            page = visit(site.url)
            page.set_input_files("input", file)
            expect(page.locator("pre")).to_contain_text(shown)
