"""The code that the try-it page gives to copy, run as a user would run it."""

import json
import shutil
import sys

import pytest
from playwright.sync_api import expect

from tests.support.browsing import KEY, copied, give_key, read, run_copied, upload

COMMANDS = {
    "curl": ["sh", "read.sh"],
    "JavaScript": ["node", "read.mjs"],
    "Python": [sys.executable, "read.py"],
}
AWKWARD = "'\"\\ $HOME `touch made` $(touch made) ${x} é😀,;type=a"
CASES = {
    "plain": ("sign.png", {}),
    "dash": ("-", {"lexicon": "@Hotel\nHotel"}),
    "awkward": (
        f"@{AWKWARD}.png",
        {"lexicon": f"<x\n{AWKWARD}\\\nHotel", "allowlist": f"@{AWKWARD}HOTELMarketol"},
    ),
    "long": ("sign.png", {"lexicon": "".join(f"{n:060}\n" for n in range(2500)) + "it's\nHotel"}),
}


@pytest.mark.parametrize("language", COMMANDS)
@pytest.mark.parametrize("case", CASES)
def test_copied_code_gives_the_pages_result_and_lacks_the_key(
    visit, server, keyed_server, tmp_path, case, language
):
    program = "curl" if language == "curl" else COMMANDS[language][0]
    if not shutil.which(program):
        pytest.skip(f"needs {program} on the PATH")
    name, fields = CASES[case]
    page, file = visit((keyed_server if fields else server).url), upload(name=name)
    if fields:
        give_key(page, KEY)
    for option, value in fields.items():
        page.locator(f"#{option}").evaluate("(field, text) => { field.value = text }", value)
    read(page, file)
    expect(page.locator("#text")).to_contain_text("Hotel" if fields else "HOTEL")
    result, script = json.loads(copied(page, "JSON")), copied(page, language)
    (tmp_path / name).write_bytes(file["buffer"])
    printed = run_copied(COMMANDS[language], script, tmp_path)

    if language == "curl":
        assert json.loads(printed) == result
    else:
        assert printed.decode() == result["text"] + "\n"
    assert KEY[:6] not in script
    assert {path.name for path in tmp_path.iterdir()} == {name, COMMANDS[language][-1]}


def test_the_file_that_the_code_names_can_be_saved(visit, server, shoot):
    page = visit(server.url)
    page.click("#example")
    page.get_by_role("tab", name="JavaScript").click()
    with page.expect_download() as download:
        page.get_by_role("link", name="example.jpg").click()

    assert download.value.path().read_bytes() == server.get("/static/example.jpg").content
    shoot(page, "code")
