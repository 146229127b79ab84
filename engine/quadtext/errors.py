"""The errors that quadtext raises on purpose. Each has the code and HTTP status of its reply."""


class QuadtextError(Exception):
    """The base of every error below."""

    code = "internal_error"
    status = 500
    request_id: str | None = None
    """Set by the client, on an error that the service replied with."""
    page: int | None = None
    """The number of the page at fault, from 1, if the fault lies in one page."""


class BadImageError(QuadtextError):
    """No image, an empty one, or a damaged file."""

    code = "bad_image"
    status = 400


class EncryptedPdfError(BadImageError):
    code = "encrypted_pdf"


class UnauthorizedError(QuadtextError):
    code = "unauthorized"
    status = 401


class UploadStalledError(QuadtextError):
    code = "upload_stalled"
    status = 408


class TooLargeError(QuadtextError):
    """Too many bytes, pixels or pages."""

    code = "image_too_large"
    status = 413


class LexiconTooLargeError(TooLargeError):
    code = "lexicon_too_large"


class PageTooComplexError(TooLargeError):
    """Drawing a PDF's page passed its limit of time or memory."""

    code = "page_too_complex"


class UnsupportedImageError(QuadtextError):
    code = "unsupported_image"
    status = 415


class BadOptionError(QuadtextError):
    code = "bad_option"
    status = 422


class OverloadedError(QuadtextError):
    """The queue is full or the service is draining. The same request may be sent again."""

    code = "overloaded"
    status = 503


class DeadlineError(QuadtextError):
    code = "deadline_exceeded"
    status = 504


class ServiceError(QuadtextError):
    """The client got no reply, or one that is not the service's."""

    code = "service_error"


class ModelError(QuadtextError):
    """A model folder or checkpoint is missing, damaged or of an unknown format."""

    code = "bad_model"


class BackendError(QuadtextError):
    """A back end cannot start on this machine."""

    code = "backend_unavailable"


class DeviceLostError(BackendError):
    """The device cannot be used again by this process."""

    code = "device_lost"


class DatasetError(QuadtextError):
    """A labelled set, or other training material, cannot be read."""

    code = "bad_dataset"


def from_code(code: str, message: str) -> QuadtextError:
    """The error that another process reported."""
    kinds = {kind.code: kind for kind in globals().values() if hasattr(kind, "code")}
    error: QuadtextError = kinds.get(code, ServiceError)(message)
    return error
