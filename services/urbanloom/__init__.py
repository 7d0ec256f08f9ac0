"""Urbanloom: what a change to a city's streets would do, and which changes are worth the money."""

import os

# Onnxruntime reports its use to its maker unless this is set before anything imports it.
os.environ.setdefault("ORT_DISABLE_TELEMETRY", "1")
