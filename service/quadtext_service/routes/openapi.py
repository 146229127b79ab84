"""The OpenAPI description of routes that read their own bodies, which FastAPI cannot infer."""

import json
from typing import Any

from quadtext.schema import BaseOptions, ErrorReply

_ERRORS = {
    400: "No file, an empty one, bad base64, a damaged file, or an encrypted PDF.",
    401: "API keys are configured, and none of them was sent.",
    408: "The upload stalled.",
    413: "Too many bytes, pixels, pages or lexicon words, or a PDF page that is too complex.",
    415: "Not a PDF or a supported image.",
    422: "A bad option.",
    503: "The queue is full or the service is draining. See Retry-After.",
    504: "The request's deadline passed.",
}
UPLOAD_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorReply, "description": text} for status, text in _ERRORS.items()
}
_WHERE_OPTIONS_GO = "Give each option at most once: in the body, or in the query."
_JSON_EXAMPLE = {"image": "the file as base64, or a data: URL"}


def upload_description(options: type[BaseOptions]) -> dict[str, Any]:
    """The three body forms, and the options as keys, form fields and query parameters."""
    keys = options.model_json_schema()["properties"]
    fields = {name: _as_text(schema) for name, schema in keys.items()}
    if "lexicon" in fields:
        fields["lexicon"]["format"] = "multiline"
    binary = {"type": "string", "format": "binary", "description": "The image or PDF."}
    encoded = {"type": "string", "description": "The image as base64, or a data: URL."}

    def holding(name: str, image: dict[str, str], others: dict[str, Any]) -> dict[str, Any]:
        shape = {"type": "object", "required": [name], "additionalProperties": False}
        return {"schema": {**shape, "properties": {name: image, **others}}}

    return {
        "parameters": [
            {
                "name": name,
                "in": "query",
                "description": schema.get("description", ""),
                "schema": schema,
            }
            for name, schema in fields.items()
        ],
        "requestBody": {
            "description": _WHERE_OPTIONS_GO if keys else "",
            "required": True,
            "content": {
                "multipart/form-data": holding("file", binary, fields),
                "application/json": holding("image", encoded, keys) | {"example": _JSON_EXAMPLE},
                "application/octet-stream": {"schema": binary},
            },
        },
        "security": [{}, {"key": []}],
    }


def _as_text(schema: dict[str, Any]) -> dict[str, Any]:
    """Outside JSON there is no null, and a list is written as one text.

    A default is given in words. Tools send a schema's `default`, and so would send the option
    twice: in the query and in the form.
    """
    first = schema.get("anyOf", [{}])[0]
    plain = {key: value for key, value in schema.items() if key not in ("anyOf", "default")}
    if (default := schema.get("default")) is not None:
        written = default if isinstance(default, str) else json.dumps(default)
        plain["description"] = f"{schema.get('description', '')} Default: `{written}`.".lstrip()
    return plain | ({"type": "string"} if first.get("type") == "array" else first)
