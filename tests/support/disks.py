"""A stand-in for a full disk, which needs no right to mount one."""

import resource
from contextlib import contextmanager


@contextmanager
def files_limited_to(size):
    """The kernel writes what fits in a file of that many bytes, and then fails with "File too large"."""
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
