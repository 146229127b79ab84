"""Giving freed memory back to the system.

glibc keeps what each thread has freed for that thread, which comes to hundreds of megabytes.
"""

import ctypes
import platform

_TRIM = ctypes.CDLL(None).malloc_trim if platform.libc_ver()[0] == "glibc" else None


def release_freed_memory() -> None:
    if _TRIM:
        _TRIM(0)
