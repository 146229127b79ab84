import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

from quadtext.inputs.document import Document
from quadtext.lookahead import ahead
from tests.support.pictures import draw, saved

FORKING = """
import os, sys
from quadtext.errors import BackendError
from quadtext.reader import Reader

reader = Reader()
reader.read(sys.argv[1])
if not os.fork():
    try:
        reader.read(sys.argv[1])
    except BackendError as error:
        print("fork" in str(error))
    reader = Reader()
    print(reader.read(sys.argv[1]).text)
else:
    print(os.wait()[1])
"""
NORTH = draw((320, 128), {"NORTH": (160, 64)}, mode="L")


def test_after_a_fork_the_old_reader_says_why_and_a_new_one_works(tmp_path):
    NORTH.save(tmp_path / "a.png")
    command = [sys.executable, "-c", FORKING, tmp_path / "a.png"]
    done = subprocess.run(command, capture_output=True, text=True, timeout=90)
    assert done.stdout.split() == ["True", "NORTH", "0"], done.stderr


def test_pages_are_read_only_a_few_ahead_of_the_caller(reader, monkeypatch):
    decoded, decode = [], Document.decode
    monkeypatch.setattr(Document, "decode", lambda d, i: decoded.append(i) or decode(d, i))
    pages = reader.read_pages(saved(NORTH, "TIFF", save_all=True, append_images=[NORTH] * 149))
    assert [next(pages).pages[0].number for _ in range(3)] == [1, 2, 3]
    pages.close()
    assert len(decoded) <= 3 + reader.backend.info.workers


def test_work_that_is_not_yet_wanted_is_not_begun():
    begun = []
    with ThreadPoolExecutor(4) as pool:
        taken = next(ahead(pool, begun.append, range(100), 3))
    assert taken[0] == 0
    assert set(begun) <= {0, 1, 2}
