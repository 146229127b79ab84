"""The real server in a thread, and uploads on raw connections."""

import threading
from contextlib import contextmanager
from http.client import HTTPConnection

from quadtext.reader import Reader
from quadtext_service.app import create_app
from quadtext_service.server import Server
from quadtext_service.settings import Settings
from tests.support.pictures import saved, sign
from tests.support.servers import Running, eventually, free_port

SIGN = saved(sign())


def begin_upload(port, sent=100, length=None, body=SIGN, path="/detect"):
    """`sent=None` sends all of the body."""
    connection = HTTPConnection("127.0.0.1", port, timeout=30)
    connection.putrequest("POST", path)
    connection.putheader("Content-Length", length or len(body))
    connection.endheaders(body[:sent])
    return connection


def await_metric(server, line):
    eventually(lambda: f"\nquadtext_{line}\n" in server.get("/metrics").text, 30)


@contextmanager
def in_process(detect=None, threads=1, **settings):
    """`detect` is called with the canvases before each of the back end's own detections."""
    settings = Settings(port=free_port(), backend="cpu", threads=threads, **settings)
    reader: Reader = settings.open_reader()
    real = reader.backend.detect
    reader.backend.detect = lambda canvases: (detect and detect(canvases), real(canvases))[1]
    server = Server(create_app(settings, reader), settings)
    thread = threading.Thread(target=server.run)
    thread.start()
    try:
        eventually(lambda: server.started)
        yield Running(None, settings.port, None), server
    finally:
        server.should_exit = True
        thread.join()
