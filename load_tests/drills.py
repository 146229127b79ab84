"""Drills that start their own service on loopback, print figures, and fail on a wrong reply.

python -m load_tests.drills [NAME ...]
"""

import asyncio
import json
import sys

from load_tests.crowds import crowd, overload, soak
from load_tests.documents import stream
from load_tests.fairness import fair_lexicon, fair_pages, fair_scan
from load_tests.idlers import idlers
from load_tests.memory import limits, memory
from load_tests.restarts import download, restart

DRILLS = {
    drill.__name__: drill
    for drill in (
        *(crowd, overload, soak, fair_pages, fair_scan, fair_lexicon),
        *(limits, memory, stream, idlers, download, restart),
    )
}

if __name__ == "__main__":
    if unknown := set(sys.argv[1:]) - set(DRILLS):
        sys.exit(f"unknown: {', '.join(unknown)}; the drills are {', '.join(DRILLS)}")
    for name in sys.argv[1:] or DRILLS:
        print(json.dumps({name: asyncio.run(DRILLS[name]())}), flush=True)
