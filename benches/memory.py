"""Peak extra memory from the resident set, so that allocations outside Python count."""

import ctypes
import gc
from pathlib import Path


def reset_peak() -> int | None:
    """Restart the high-water mark and return the bytes in use; None where Linux's is missing."""
    gc.collect()
    try:
        # Pages that set-up freed would otherwise be reused without raising the mark.
        ctypes.CDLL("libc.so.6").malloc_trim(0)
        Path("/proc/self/clear_refs").write_text("5")
    except OSError:
        return None
    return peak()


def peak() -> int:
    status = Path("/proc/self/status").read_text()
    return 1024 * int(status.split("VmHWM:")[1].split()[0])
