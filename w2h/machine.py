"""The cores and the memory that this process may use, within the limits of a container or a SLURM job."""

import gc
import logging
import os
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

lazy import psutil
lazy from joblib import cpu_count

from w2h.errors import check_range

MAX_THREADS = 1024
CGROUPS = Path("/sys/fs/cgroup")
OWN_CGROUPS = Path("/proc/self/cgroup")

# What a run should say that is neither progress nor a result. The command line prints it.
notices = logging.getLogger("w2h")
notices.addHandler(logging.NullHandler())


@contextmanager
def without_garbage_collection() -> Iterator[None]:
    """Pause the garbage collector, which would search a large table or graph again and again as it grows."""
    was_enabled = gc.isenabled()
    gc.disable()
    try:
        yield
    finally:
        if was_enabled:
            gc.enable()


def slurm(name: str) -> int:
    """Return the number in the environment variable SLURM_`name`, or 0 if there is none."""
    value = os.environ.get(f"SLURM_{name}", "")
    return int(value) if value.isdigit() else 0


def usable_cores() -> int:
    """Return the cores within the affinity, a container's quota and a SLURM job's grant."""
    granted_cores = slurm("CPUS_PER_TASK") or slurm("CPUS_ON_NODE")
    return min(cpu_count(), granted_cores or MAX_THREADS)


def thread_count(threads: int | None) -> int:
    """Return the number asked for, or else the usable cores."""
    if threads is None:
        return usable_cores()
    check_range("threads", threads, 1, MAX_THREADS)
    return threads


def _room_in_group(folder: Path, is_version_1: bool) -> int | None:
    """Return the bytes left in a memory group, counting cache as free; or None if it shows no limit."""
    limit_file = "memory.limit_in_bytes" if is_version_1 else "memory.max"
    usage_field = "total_rss" if is_version_1 else "anon"
    try:
        lines = (folder / "memory.stat").read_text().splitlines()
        usage = dict(line.split() for line in lines)
        limit = int((folder / limit_file).read_text())
        return limit - int(usage[usage_field])
    except OSError, ValueError, LookupError:
        return None


def _room_in_cgroups() -> list[int]:
    """Return the bytes left in this process's memory group, and in each group above it."""
    if not OWN_CGROUPS.exists():
        return []
    rooms = []
    for line in OWN_CGROUPS.read_text().splitlines():
        _, controller, group = line.split(":", 2)
        if controller in ("", "memory"):
            for ancestor in (Path(group), *Path(group).parents):
                folder = CGROUPS / controller / ancestor.relative_to("/")
                rooms.append(_room_in_group(folder, is_version_1=controller == "memory"))
    return [room for room in rooms if room is not None]


def _slurm_megabytes() -> int:
    """Return the memory that a SLURM job was granted on this node, or 0."""
    if per_node := slurm("MEM_PER_NODE"):
        return per_node
    cores = slurm("CPUS_ON_NODE") or usable_cores()
    return cores * slurm("MEM_PER_CPU")


def free_memory() -> int:
    """Return the bytes that this process may still use."""
    limits = [psutil.virtual_memory().available, *_room_in_cgroups()]
    granted_megabytes = _slurm_megabytes()
    if granted_megabytes:
        limits.append(granted_megabytes << 20)
    return min(limits)
