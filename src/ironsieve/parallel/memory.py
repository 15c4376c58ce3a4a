"""How large a table may be before it is worked on in parts."""

import psutil

from ironsieve.errors import InputError
from ironsieve.parallel.limits import address_limit, container_bytes, cores

_LEAST_BYTES = 2**24
_OWN_BYTES = 300 * 2**20
_BYTES_PER_THREAD = 300 * 2**20
_COPIES = 10  # A digit and a comma become eight bytes, which are then copied once.


class NeedsMemory(InputError):
    """The work needs more rows in memory than fit there."""


def memory_bytes() -> int:
    """Find the least of the machine's memory and the caps on this process."""
    return min(filter(None, [psutil.virtual_memory().total, address_limit(), *container_bytes()]))


def most_bytes() -> int:
    """Of text, or of values at two bytes each, to take into memory at once."""
    return min(2**33, max(_LEAST_BYTES, (memory_bytes() - _OWN_BYTES) // _COPIES))


def most_threads() -> int:
    """For work on parts, each of which holds its own."""
    return max(1, min(cores(), 16, (memory_bytes() - _OWN_BYTES) // _BYTES_PER_THREAD))


def check_fits(size: float, job: str) -> None:
    """Refuse a job that needs this many bytes of rows in memory, if they may not fit."""
    if size > most_bytes():
        raise NeedsMemory(
            f"{job} needs all the rows in memory, and they may take up to {size * _COPIES / 2**30:,.1f} GiB of "
            f"the {memory_bytes() / 2**30:,.1f} there are. Use select or certify with a method that runs on "
            "pair tables, such as jmi or mrmr, or take fewer rows. For files, --no-stream tries anyway."
        )
