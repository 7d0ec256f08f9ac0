"""A study file on the user's disk."""

import re
import socket
from pathlib import Path

from urbanloom.errors import InputError
from urbanloom.schema.messages import digest
from urbanloom.schema.studies import parse_study
from urbanloom.v1.catalog_pb2 import Study


def read_study(path: Path) -> Study:
    """A checked study. Without a name of its own, it is named after the file."""
    try:
        default_name = re.sub(r"[^A-Za-z0-9_]+", "-", path.stem).strip("-_")
        study = parse_study(path.read_text(encoding="utf-8"), default_name=default_name)
    except OSError as error:
        raise InputError(f"Cannot read the study {path}: {error.strerror}.") from error
    except UnicodeDecodeError as error:
        raise InputError(
            f"{path} is not a study file: a study is TOML, saved as UTF-8 text."
        ) from error
    except InputError as error:
        raise InputError(f"{path.name}: {error}") from error
    study.origin = origin_of(path)
    return study


def origin_of(path: Path) -> str:
    """A hash that stands for one path on one machine, and hides it from the platform's users."""
    return digest(socket.gethostname(), str(path.resolve()))
