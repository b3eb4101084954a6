"""Making writes fail."""

import contextlib

import pytest


@contextlib.contextmanager
def disk_full_after(size):
    """Writing past `size` bytes of any file fails, as on a full disk."""
    resource = pytest.importorskip("resource")
    limits = resource.getrlimit(resource.RLIMIT_FSIZE)
    resource.setrlimit(resource.RLIMIT_FSIZE, (size, limits[1]))
    try:
        yield
    finally:
        resource.setrlimit(resource.RLIMIT_FSIZE, limits)
