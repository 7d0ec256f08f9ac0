"""The Python client. It needs gRPC and nothing heavier."""

from urbanloom.client.client import Client
from urbanloom.client.outputs import save_outputs
from urbanloom.client.study_files import read_study

__all__ = ["Client", "read_study", "save_outputs"]
