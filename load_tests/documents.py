"""The drill of a long document."""

import io
import json
import time

from load_tests import samples
from load_tests.measuring import Figures, peak_memory, session_at
from tests.support.servers import service


async def stream(pages: int = 150) -> Figures:
    """A PDF of dense pages at 300 dpi, as a stream. Then 28 of them with too short a deadline."""
    data = samples.document("PDF", pages, 300)
    with service() as server, peak_memory(server) as peak:
        async with session_at(server) as session:
            began, times, words, peaks = time.monotonic(), [], 0, []
            options = {"read_bufsize": 2**20, "timeout": None}
            async with session.post(
                "/detect?format=ndjson", data=io.BytesIO(data), **options
            ) as reply:
                async for text in reply.content:
                    if "done" not in (line := json.loads(text)):
                        times.append(time.monotonic() - began)
                        peaks.append(peak())
                        words += len(line["words"])
                        assert line["pages"][0]["number"] == len(times), line
    assert line == {"done": True, "pages": pages}
    deadline = times[27] / 2
    with service(deadline_seconds=deadline) as server:
        refusal = server.post("/detect?pages=1-28", content=data)
    figures = {
        "first_page_seconds": round(times[0], 1),
        "seconds": round(times[-1]),
        "words_a_page": words // pages,
        "peak_mb_after_a_fifth": peaks[pages // 5],
        "peak_mb": peaks[-1],
        "refused_at_share_of_deadline": round(refusal.elapsed.total_seconds() / deadline, 2),
    }
    assert "format=ndjson" in refusal.json()["error"]["message"]
    assert times[0] < 8, figures
    assert peaks[-1] < 1200, figures
    return figures
