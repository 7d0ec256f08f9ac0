"""Compile the protos under a root: python scripts/protos.py ROOT OUT DESCRIPTORS."""

import shutil
import sys
from importlib.metadata import distribution
from pathlib import Path

import grpc_tools
from grpc_tools import protoc

REPOSITORY = Path(__file__).parents[1]
INCLUDE = REPOSITORY / "build/include"
GOOGLE_PROTOS = [
    "api/annotations",
    "api/client",
    "api/field_behavior",
    "api/http",
    "api/launch_stage",
    "longrunning/operations_proto",
    "rpc/status",
]


def lay_out_google_protos() -> None:
    """The wheel ships the Operations proto under another name than its import path."""
    installed = distribution("googleapis-common-protos")
    for name in GOOGLE_PROTOS:
        target = INCLUDE / f"google/{name.removesuffix('_proto')}.proto"
        if not target.exists():
            target.parent.mkdir(parents=True, exist_ok=True)
            shutil.copyfile(str(installed.locate_file(f"google/{name}.proto")), target)


def compile_protos(root: Path, out: Path, descriptors: Path) -> int:
    """Write stubs, and a descriptor set that keeps the comments."""
    descriptors.parent.mkdir(parents=True, exist_ok=True)
    includes = [root, REPOSITORY / "protos", INCLUDE, Path(grpc_tools.__file__).parent / "_proto"]
    common = ["protoc", *(f"-I{folder}" for folder in includes)]
    files = sorted(root.rglob("*.proto"))
    with_services = [file for file in files if "\nservice " in file.read_text()]
    messages = [f"--python_out={out}", f"--pyi_out={out}", f"--descriptor_set_out={descriptors}"]
    return int(
        protoc.main([*common, *messages, "--include_source_info", *map(str, files)])
        or protoc.main([*common, f"--grpc_python_out={out}", *map(str, with_services)])
    )


if __name__ == "__main__":
    lay_out_google_protos()
    sys.exit(compile_protos(*(Path(argument).resolve() for argument in sys.argv[1:])))
