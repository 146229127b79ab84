"""The three body forms, as an image's bytes and its options."""

import base64
import io
import re
import sys
from collections.abc import Iterable
from dataclasses import dataclass
from typing import Any

import pydantic_core
from starlette.formparsers import MultiPartException, MultiPartParser
from starlette.requests import Request

from quadtext.errors import (
    BadImageError,
    BadOptionError,
    LexiconTooLargeError,
    UnsupportedImageError,
)
from quadtext.schema import BaseOptions, Limits, parse_options

Fields = list[tuple[str, Any]]
_MOST_PARTS = 32
_PARSED_AT_ONCE = 10_000
_COMPRESSIONS = re.compile(r"\b(gzip|deflate|br|zstd|compress)\b")
_DATA_URL = re.compile(r"\s*data:[^,]{0,200},", re.I)


class _FormParser(MultiPartParser):
    """Keeps files in memory, where the admission's budget counts them, and never on disk."""

    spool_max_size = sys.maxsize
    ended = False

    def on_end(self) -> None:
        self.ended = True


@dataclass(frozen=True, slots=True)
class Upload:
    """A body as it came. `parse` belongs off the event loop, if `parsing_bytes` is not 0."""

    body: bytes
    is_json: bool
    fields: Fields

    @classmethod
    async def receive(cls, request: Request) -> "Upload":
        coding = request.headers.get("content-encoding", "").lower()
        if compressed := _COMPRESSIONS.search(coding):
            raise UnsupportedImageError(
                f"Content-Encoding: {compressed[0]} is not supported: send the body uncompressed"
            )
        kind = request.headers.get("content-type", "").partition(";")[0].strip().lower()
        query = request.query_params.multi_items()
        if kind != "multipart/form-data":
            # Unlike joining the chunks, this never holds the body twice.
            body = io.BytesIO()
            async for chunk in request.stream():
                body.write(chunk)
            return cls(body.getvalue(), kind == "application/json", query)
        parts = await _form_parts(request)
        files = [value for name, value in parts if name == "file"]
        if len(files) != 1 or isinstance(files[0], str):
            raise BadImageError("the form must have one part named 'file', sent as a file")
        return cls(files[0], False, [*query, *(part for part in parts if part[0] != "file")])

    @property
    def size(self) -> int:
        return len(self.body) + self._fields_size

    @property
    def parsing_bytes(self) -> int:
        """Text can take four bytes a character, and is copied on its way. 0 if there is little."""
        size = self.size if self.is_json else self._fields_size
        return 0 if size < _PARSED_AT_ONCE else 8 * size

    @property
    def _fields_size(self) -> int:
        return sum(sys.getsizeof(value) for _, value in self.fields)

    def parse[OptionsT: BaseOptions](
        self, kind: type[OptionsT], limits: Limits
    ) -> tuple[bytes, OptionsT]:
        image, fields = _json_parts(self.body, limits) if self.is_json else (self.body, [])
        options = parse_options(kind, _named_once([*self.fields, *fields]))
        return image, options


async def _form_parts(request: Request) -> Fields:
    parser = _FormParser(
        request.headers,
        request.stream(),
        max_files=_MOST_PARTS,
        max_fields=_MOST_PARTS,
        max_part_size=sys.maxsize,
    )
    try:
        form = await parser.parse()
    except MultiPartException as error:
        raise BadImageError(f"the form cannot be read: {error.message}") from error
    if not parser.ended:
        raise BadImageError("the form is cut short: it lacks its closing boundary")
    parts = [(name, v if isinstance(v, str) else await v.read()) for name, v in form.multi_items()]
    await form.close()
    return parts


def _json_parts(body: bytes, limits: Limits) -> tuple[bytes, Fields]:
    # Millions of tiny values would take many times the body's size once parsed.
    if body.count(b",") + body.count(b"[") > 2 * limits.max_lexicon_words + 1000:
        limit = limits.max_lexicon_words
        raise LexiconTooLargeError(
            f"the JSON has too many values: a lexicon may have {limit:,} words"
        )
    try:
        values = pydantic_core.from_json(body.removeprefix(b"\xef\xbb\xbf"))
    except ValueError as error:
        raise BadImageError(f"the body is not JSON: {error}") from error
    image = values.pop("image", None) if isinstance(values, dict) else None
    if not isinstance(image, str):
        raise BadImageError("the JSON needs the key 'image', with base64 or a data: URL")
    return _from_base64(image), [item for item in values.items() if item[1] is not None]


def _from_base64(text: str) -> bytes:
    """Either alphabet, with or without padding and line breaks."""
    prefix = _DATA_URL.match(text)
    try:
        digits = text[prefix.end() if prefix else 0 :].encode("ascii").translate(None, b" \t\r\n")
        return base64.b64decode(digits + b"=" * (-len(digits) % 4), b"-_", validate=True)
    except ValueError as error:
        message = f"'image' is not base64 or a data: URL, and no other URL is fetched: {error}"
        raise BadImageError(message) from error


def _named_once(fields: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    values = {}
    for name, value in fields:
        if name in values:
            raise BadOptionError(f"option {name[:60]!r} is given twice")
        try:
            values[name] = value.decode("utf-8-sig") if isinstance(value, bytes) else value
        except UnicodeDecodeError as error:
            raise BadOptionError(f"option {name[:60]!r}: its file is not UTF-8 text") from error
    return values
