"""How artifacts are named: by the hash of their content, or by a study's pointer."""

import hashlib
import json
import re
from collections.abc import Mapping
from pathlib import Path

from urbanloom.errors import InputError, LimitError

CHUNK_BYTES = 1 << 20
MAX_UPLOAD_BYTES = 50 * 2**30
MAX_FOLDER_FILES = 100_000
INPUTS = "inputs"
_ID = r"(?:file|folder)-[0-9a-f]{64}"


def is_id(text: str) -> bool:
    return re.fullmatch(_ID, text) is not None


def ids_in(message: bytes) -> set[str]:
    """Every id in a serialised message, even one of a type that this process does not know."""
    return {found.decode() for found in re.findall(_ID.encode(), message)}


def is_folder(artifact_id: str) -> bool:
    return artifact_id.startswith("folder-")


def require_uploadable(size_bytes: int, files: int) -> None:
    if size_bytes > MAX_UPLOAD_BYTES or files > MAX_FOLDER_FILES:
        raise LimitError(
            f"An upload may hold {MAX_UPLOAD_BYTES >> 30} GiB in {MAX_FOLDER_FILES:,} files."
        )


def file_id(path: Path) -> str:
    with path.open("rb") as file:
        return f"file-{hashlib.file_digest(file, 'sha256').hexdigest()}"


def manifest(file_ids: Mapping[str, str]) -> bytes:
    """A folder's content: the id of the file at each path."""
    return json.dumps(dict(file_ids), sort_keys=True).encode()


def folder_id(file_ids: Mapping[str, str]) -> str:
    return f"folder-{hashlib.sha256(manifest(file_ids)).hexdigest()}"


def folder_files(folder: Path) -> dict[str, Path]:
    """A folder's files by their path inside it. Hidden ones, such as .DS_Store, are not data."""
    files = {}
    for path in sorted(folder.rglob("*")):
        relative = path.relative_to(folder)
        is_hidden = any(part.startswith(".") for part in relative.parts)
        if path.is_file() and not is_hidden:
            files[relative.as_posix()] = path
    return files


def path_inside(folder: Path, relative: str) -> Path:
    """Where a path that someone else chose lies under a folder. It may not lead out."""
    parts = relative.split("/")
    if "\\" in relative or "\0" in relative or any(part in ("", ".", "..") for part in parts):
        raise InputError(
            f"'{relative}' is not a plain path inside a folder, such as 'tiles/a.tif'."
        )
    return folder.joinpath(*parts)


def split_name(name: str) -> tuple[str, str, str]:
    """The study, the step (or "inputs"), and the output (or path) in a name."""
    parts = name.split("/", 2)
    if len(parts) != 3 or not all(parts):
        raise InputError(
            f"'{name}' is neither an artifact's id nor a name (STUDY/STEP/OUTPUT or "
            "STUDY/inputs/PATH). Upload the file first, and give the id that comes back."
        )
    study, step, output = parts
    return study, step, output
