"""The operator's MATSim jar, and one run of it."""

import os
import re
import shutil
import subprocess
import zipfile
from collections.abc import Callable
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from urbanloom.errors import InputError, LimitError, UrbanloomError

_MAIN_CLASSES = (
    "org.matsim.run.Controler",
    "org.matsim.run.RunMatsim",
    "org.matsim.core.controler.Controler",
)
_HEAP_SHARE = 0.7  # The JVM needs more than its heap, and the worker needs some too.
_CAUSES = 3
# The first exceptions tell most. Guice's own only wrap them.
_EXCEPTION = re.compile(
    r"\b(?!Creation|Provision)[A-Z]\w*(Exception|Error)(: (?!(\w+\.)+\w+: )|; |$).*"
)


@dataclass(frozen=True)
class Jar:
    path: Path
    memory_mb: int

    @cached_property
    def contents(self) -> frozenset[str]:
        try:
            with zipfile.ZipFile(self.path) as archive:
                return frozenset(archive.namelist())
        except (OSError, zipfile.BadZipFile) as error:
            raise InputError(
                "URBANLOOM_MATSIM_JAR does not lead to a jar that the server can read."
            ) from error

    @property
    def old_dialect(self) -> bool:
        return "org/matsim/core/config/groups/ScoringConfigGroup.class" not in self.contents

    @property
    def routes_access_walks(self) -> bool:
        """Whether a config can ask it for them."""
        return any(name.endswith("ConfigGroup$AccessEgressType.class") for name in self.contents)

    def run(self, folder: Path, on_iteration: Callable[[int], object]) -> None:
        """Run the folder's config.xml. The JVM stays in this process group, so it ends with the job."""
        heap_mb, causes = int(self.memory_mb * _HEAP_SHARE), dict[str, None]()
        command = [
            *self._java(heap_mb),
            f"-Djava.io.tmpdir={folder}",
            "-cp",
            str(self.path),
            self._main(),
            "config.xml",
        ]
        pipes = {
            "stdin": subprocess.DEVNULL,
            "stdout": subprocess.PIPE,
            "stderr": subprocess.STDOUT,
        }
        with subprocess.Popen(
            command, cwd=folder, encoding="utf-8", errors="replace", **pipes
        ) as java:  # type: ignore[call-overload]
            line, has_failed, lost_events = "", False, False
            for line in java.stdout:
                has_failed |= " ERROR " in line or line.startswith(("Exception in", "Error: "))
                # MATSim can go on without its event thread, and end well with half a day and wrong scores.
                lost_events |= "died with exception" in line
                if ended := re.search(r"### ITERATION (\d+) ENDS", line):
                    if lost_events:
                        java.kill()
                        break
                    on_iteration(int(ended[1]))
                    causes, has_failed = {}, False
                elif has_failed and len(causes) < _CAUSES and (thrown := _EXCEPTION.search(line)):
                    causes[thrown[0].strip()[:400]] = None
        if not (java.returncode or lost_events):
            return
        told = (" | ".join(causes) or line.strip()[:400]).replace(f"{folder}/", "")
        if "OutOfMemoryError" in told + line:
            raise LimitError(
                f"MATSim ran out of its {heap_mb:,} MB. Raise URBANLOOM_JOB_MEMORY_MB, or take a smaller sample."
            )
        raise InputError(
            f"MATSim failed. Its log says: {told or f'nothing, and it ended with {java.returncode}.'}"
        )

    def _java(self, heap_mb: int) -> list[str]:
        home = os.environ.get("JAVA_HOME")
        if not (java := shutil.which(Path(home, "bin", "java") if home else "java")):
            raise UrbanloomError(
                "MATSim needs Java, but the server has none on its PATH or in JAVA_HOME."
            )
        return [
            str(java),
            f"-Xmx{heap_mb}m",
            "-XX:+ExitOnOutOfMemoryError",
            *(
                "--add-opens",
                "java.base/java.lang=ALL-UNNAMED",
            ),  # For older releases on newer Java.
            "-Djava.awt.headless=true",
            "-Dmatsim.preferLocalDtds=true",
        ]

    def _main(self) -> str:
        if found := [
            name for name in _MAIN_CLASSES if f"{name.replace('.', '/')}.class" in self.contents
        ]:
            return found[0]
        raise InputError(
            "The jar at URBANLOOM_MATSIM_JAR does not hold MATSim. It must include all its dependencies."
        )
