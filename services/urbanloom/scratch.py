"""Temporary folders that do not outlive a killed process."""

import os
import shutil
import subprocess
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_LOCK = "in-use"
# The pause lets our other children die first, which would otherwise go on writing there.
_REMOVE_AT_END_OF_INPUT = 'read _; sleep 0.2; rm -rf -- "$0"'


@contextmanager
def scratch_folder(parent: Path, prefix: str) -> Iterator[Path]:
    """An empty folder for the length of the block. It first removes those of dead processes."""
    from filelock import FileLock  # It takes 40 ms to import, and most clients never need it.

    for lock_file in parent.glob(f"{prefix}*/{_LOCK}"):
        with suppress(OSError), FileLock(lock_file, blocking=False):
            shutil.rmtree(lock_file.parent)
    with tempfile.TemporaryDirectory(dir=parent, prefix=prefix, ignore_cleanup_errors=True) as name:
        folder = Path(name)
        # The lock gets its name only once it is held, so that nobody takes a new folder for dead.
        with FileLock(folder / "new"):
            (folder / "new").rename(folder / _LOCK)
            (folder / "files").mkdir()
            yield folder / "files"


@contextmanager
def guarded_scratch_folder(parent: Path) -> Iterator[Path]:
    """A scratch folder, with a shell that removes it at once if this process is killed."""
    with scratch_folder(parent, "urbanloom-") as folder:
        command = ["/bin/sh", "-c", _REMOVE_AT_END_OF_INPUT, str(folder.parent)]
        with subprocess.Popen(command, stdin=subprocess.PIPE, start_new_session=True) as guard:
            try:
                yield folder
            finally:
                guard.kill()


@contextmanager
def temporary_files_in_one_folder() -> Iterator[None]:
    """During the block, this process and its children keep temporary files in a guarded folder."""
    usual = tempfile.gettempdir()
    with guarded_scratch_folder(Path(usual)) as folder:
        _keep_temporary_files_in(str(folder))
        try:
            yield
        finally:
            _keep_temporary_files_in(usual)


def _keep_temporary_files_in(folder: str) -> None:
    tempfile.tempdir = folder
    os.environ["TMPDIR"] = folder
