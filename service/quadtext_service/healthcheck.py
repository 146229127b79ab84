"""A container's health check. It exits with an error unless /healthz answers 200."""

import os
import sys
from http.client import HTTPConnection

if __name__ == "__main__":
    connection = HTTPConnection("127.0.0.1", int(os.environ.get("QUADTEXT_PORT") or 8000), 4)
    connection.request("GET", "/healthz")
    sys.exit(connection.getresponse().status != 200)
