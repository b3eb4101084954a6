"""Writing files so that no reader sees half of one."""

import os
import shutil
from collections.abc import Iterator, Mapping
from contextlib import ExitStack, contextmanager

StrPath = str | os.PathLike[str]


def write_atomically(path: StrPath, data: bytes) -> None:
    """Replaces the file's content whole, or raises and leaves it as it was."""
    write_together({os.fspath(path): data})


def write_together(files: Mapping[str, bytes]) -> None:
    """As `write_atomically`, replacing none of the files until all have been written."""
    with ExitStack() as drafts:
        for path, data in files.items():
            drafts.enter_context(_draft(path, data))


@contextmanager
def _draft(path: str, data: bytes) -> Iterator[None]:
    """Writes `data` beside `path`, and moves it there if the block ends well."""
    if os.path.exists(path) and not os.path.isfile(path):
        with open(path, "wb") as stream:  # a pipe or a device can't be replaced
            stream.write(data)
        yield
        return
    target = os.path.realpath(path)
    draft = os.path.join(os.path.dirname(target), f".{os.urandom(8).hex()}.tmp")
    try:
        with open(draft, "xb") as file:
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        if os.path.exists(target):
            shutil.copymode(target, draft)
        yield
        os.replace(draft, target)
    except OSError as error:
        if error.filename not in (None, draft):
            raise
        raise OSError(error.errno, error.strerror, path) from None
    finally:
        if os.path.exists(draft):
            os.remove(draft)
