"""The OpenAPI description of routes that read their own bodies, which FastAPI cannot infer."""

from typing import Any

from quadtext.schema import BaseOptions, ErrorReply

_ERRORS = {
    400: "No image, an empty one, bad base64, or a damaged file.",
    401: "API keys are configured, and none of them was sent.",
    408: "The upload stalled.",
    413: "Too many bytes, pixels, pages or lexicon words.",
    415: "Not a supported image.",
    422: "A bad option.",
    503: "The queue is full or the service is draining. See Retry-After.",
    504: "The request's deadline passed.",
}
UPLOAD_ERRORS: dict[int | str, dict[str, Any]] = {
    status: {"model": ErrorReply, "description": text} for status, text in _ERRORS.items()
}


def upload_description(options: type[BaseOptions]) -> dict[str, Any]:
    """The three body forms, and the options as keys, form fields and query parameters."""
    keys = options.model_json_schema()["properties"]
    fields = {name: _as_text(schema) for name, schema in keys.items()}
    binary = {"type": "string", "format": "binary"}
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
            "required": True,
            "content": {
                "multipart/form-data": holding("file", binary, fields),
                "application/json": holding("image", encoded, keys),
                "application/octet-stream": {"schema": binary},
            },
        },
        "security": [{}, {"key": []}],
    }


def _as_text(schema: dict[str, Any]) -> dict[str, Any]:
    """Outside JSON there is no null, and a list is written as one text."""
    first = schema.get("anyOf", [{}])[0]
    plain = {k: v for k, v in schema.items() if k != "anyOf" and v is not None}
    return plain | ({"type": "string"} if first.get("type") == "array" else first)
