"""The limit that `ulimit` puts on this process's memory."""

import sys


def address_limit() -> int | None:
    """Find how many bytes `ulimit -v` or `ulimit -d` allows, if either is set."""
    if sys.platform == "win32":
        return None
    import resource

    limits = (resource.getrlimit(kind)[0] for kind in (resource.RLIMIT_AS, resource.RLIMIT_DATA))
    return min((limit for limit in limits if limit != resource.RLIM_INFINITY), default=None)
