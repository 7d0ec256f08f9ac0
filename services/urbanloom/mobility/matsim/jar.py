"""The operator's MATSim jar, and one run of it."""

import os
import re
import shutil
import subprocess
import zipfile
from collections.abc import Callable
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path

from urbanloom.errors import InputError, LimitError, UrbanloomError

_MAIN_CLASSES = (
    "org.matsim.run.Controler",
    "org.matsim.run.RunMatsim",
    "org.matsim.core.controler.Controler",
)
_HEAP_SHARE = 0.7  # The JVM needs more than its heap, and the worker needs some memory too.

# The first exceptions tell the most. Guice's own exceptions only wrap them.
_EXCEPTION = re.compile(
    r"\b(?!Creation|Provision)[A-Z]\w*(Exception|Error)(: (?!(\w+\.)+\w+: )|; |$).*"
)
_ITERATION_ENDS = re.compile(r"### ITERATION (?P<number>\d+) ENDS")
_MOST_CAUSES = 3
_LONGEST_CAUSE = 400


@dataclass(frozen=True)
class Jar:
    """A jar with MATSim and all its dependencies, and the memory that a run of it may take."""

    path: Path
    memory_mb: int

    @cached_property
    def contents(self) -> frozenset[str]:
        """The names of the files in it, which tell what its release can do."""
        try:
            with zipfile.ZipFile(self.path) as archive:
                return frozenset(archive.namelist())
        except (OSError, zipfile.BadZipFile) as error:
            raise InputError(
                "URBANLOOM_MATSIM_JAR does not lead to a jar that the server can read."
            ) from error

    @property
    def old_dialect(self) -> bool:
        """Whether its configs have the old names of modules, such as planCalcScore."""
        return "org/matsim/core/config/groups/ScoringConfigGroup.class" not in self.contents

    @property
    def routes_access_walks(self) -> bool:
        """Whether a config can ask it for access and egress walks."""
        return any(name.endswith("ConfigGroup$AccessEgressType.class") for name in self.contents)

    @property
    def obeys_turn_restrictions(self) -> bool:
        return any(name.endswith("/DisallowedNextLinks.class") for name in self.contents)

    def run(self, folder: Path, on_iteration: Callable[[int], object]) -> None:
        """Run a folder's config.xml. The JVM stays in this process group, so it ends with the job.

        Args:
            folder: Holds the config and its files, and receives the output.
            on_iteration: Is told the number of each iteration that has ended.
        """
        heap_mb = int(self.memory_mb * _HEAP_SHARE)
        log = _Log()
        with subprocess.Popen(
            self._command(folder, heap_mb),
            cwd=folder,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.STDOUT,
            encoding="utf-8",
            errors="replace",
        ) as java:
            assert java.stdout
            for line in java.stdout:
                log.read(line)
                ended = _ITERATION_ENDS.search(line)
                if ended and log.lost_events:
                    java.kill()
                    break
                if ended:
                    on_iteration(int(ended["number"]))
                    log = _Log(last_line=line)
        if not (java.returncode or log.lost_events):
            return

        cause = log.cause.replace(f"{folder}/", "")
        if "OutOfMemoryError" in cause + log.last_line:
            raise LimitError(
                f"MATSim ran out of its {heap_mb:,} MB. Raise URBANLOOM_JOB_MEMORY_MB, or take a "
                "smaller sample."
            )
        cause = cause or f"nothing, and it ended with {java.returncode}."
        raise InputError(f"MATSim failed. Its log says: {cause}")

    def _command(self, folder: Path, heap_mb: int) -> list[str]:
        home = os.environ.get("JAVA_HOME")
        java = shutil.which(Path(home, "bin", "java") if home else "java")
        if not java:
            raise UrbanloomError(
                "MATSim needs Java, but the server has none on its PATH or in JAVA_HOME."
            )
        return [
            str(java),
            f"-Xmx{heap_mb}m",
            "-XX:+ExitOnOutOfMemoryError",
            "--add-opens=java.base/java.lang=ALL-UNNAMED",  # Old releases need it on a newer Java.
            "-Djava.awt.headless=true",
            "-Dmatsim.preferLocalDtds=true",
            f"-Djava.io.tmpdir={folder}",
            "-cp",
            str(self.path),
            self._main_class(),
            "config.xml",
        ]

    def _main_class(self) -> str:
        for name in _MAIN_CLASSES:
            if f"{name.replace('.', '/')}.class" in self.contents:
                return name
        raise InputError(
            "The jar at URBANLOOM_MATSIM_JAR does not hold MATSim. It must include all its "
            "dependencies."
        )


@dataclass
class _Log:
    """What MATSim's log has said since the last iteration ended."""

    last_line: str = ""
    has_failed: bool = False
    # MATSim can go on without its event thread, and end well with half a day and wrong scores.
    lost_events: bool = False
    exceptions: list[str] = field(default_factory=list)

    def read(self, line: str) -> None:
        self.last_line = line
        self.has_failed |= " ERROR " in line or line.startswith(("Exception in", "Error: "))
        self.lost_events |= "died with exception" in line
        if not self.has_failed or len(self.exceptions) == _MOST_CAUSES:
            return
        thrown = _EXCEPTION.search(line)
        exception = thrown.group().strip()[:_LONGEST_CAUSE] if thrown else ""
        if exception and exception not in self.exceptions:
            self.exceptions.append(exception)

    @property
    def cause(self) -> str:
        return " | ".join(self.exceptions) or self.last_line.strip()[:_LONGEST_CAUSE]
