"""How many cores this process may keep busy."""

import math
import os
from contextlib import suppress
from pathlib import Path


def usable_cores(root: Path = Path("/")) -> int:
    """The cores that the process may run on, held to its container's CPU quota."""
    on_linux = hasattr(os, "sched_getaffinity")
    cores = len(os.sched_getaffinity(0)) if on_linux else os.cpu_count() or 1
    return max(min([cores, *map(math.ceil, _quotas(root))]), 1)


def _quotas(root: Path) -> list[float]:
    """In cores: the quotas of the process's cgroup and of each one above it, in v2 or v1."""
    groups, quotas = {Path()}, []
    with suppress(OSError):
        for line in (root / "proc/self/cgroup").read_text().splitlines():
            group = Path(line.split(":", 2)[2].lstrip("/"))
            groups |= {group, *group.parents}
    for group in groups:
        v2, v1 = root / "sys/fs/cgroup" / group, root / "sys/fs/cgroup/cpu" / group
        for files in ([v2 / "cpu.max"], [v1 / "cpu.cfs_quota_us", v1 / "cpu.cfs_period_us"]):
            with suppress(OSError, ValueError):  # No such file, or "max".
                quota, period = map(int, " ".join(file.read_text() for file in files).split())
                quotas += [quota / period] * (quota > 0)
    return quotas
