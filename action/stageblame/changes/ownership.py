"""A container runs as root, and a file of root's breaks the owner's next checkout, commit or clean-up."""

import os
import time
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path


@contextmanager
def handing_back(folder: Path, others: Iterable[Path] = ()) -> Iterator[None]:
    """Afterwards, give the folder's owner whatever root wrote there and in the other folders."""
    began = time.time() - 1  # file times come from a coarser clock
    try:
        yield
    finally:
        owner = folder.stat()
        if owner.st_uid != 0 and os.geteuid() == 0:
            for path in _walk([folder, *others]):
                with suppress(OSError):  # gone by now, or on a read-only mount
                    found = path.lstat()
                    if found.st_uid == 0 and found.st_ctime >= began:
                        os.lchown(path, owner.st_uid, owner.st_gid)


def _walk(folders: Iterable[Path]) -> Iterator[Path]:
    for top in folders:
        yield top
        for folder, inner, files in os.walk(top):
            yield from (Path(folder, name) for name in inner + files)
