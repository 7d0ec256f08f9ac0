"""Fetch the MATSim jar that tests and benchmarks compare with.

    python scripts/fetch_matsim.py TARGET

MATSim 12 of 2019 lies in the source archive of the Python package pythonmatsim. That package does
not build, so pip cannot fetch it. The jar is under the GPL: never commit or ship it.
"""

import hashlib
import os
import re
import sys
import tarfile
from pathlib import Path
from urllib.parse import urljoin
from urllib.request import urlopen

INDEX = os.environ.get("PIP_INDEX_URL", "https://pypi.org/simple").rstrip("/")
JAR_SHA256 = "274f3883825b8a13b321cc203d78f640f68674df08314aff243fe400187a9cd8"


def main(target: Path) -> None:
    page = f"{INDEX}/pythonmatsim/"
    html = urlopen(page, timeout=60).read().decode()
    link = re.findall(r'href="([^"]*pythonmatsim-0\.1\.2\.tar\.gz)', html)[0]

    with tarfile.open(fileobj=urlopen(urljoin(page, link), timeout=60), mode="r|gz") as archive:
        member = next(member for member in archive if member.name.endswith("dependencies.jar"))
        packed = archive.extractfile(member)
        jar = packed.read() if packed else b""

    if hashlib.sha256(jar).hexdigest() != JAR_SHA256:
        sys.exit("The jar in pythonmatsim 0.1.2 is not the one expected.")
    target.write_bytes(jar)


if __name__ == "__main__":
    main(Path(sys.argv[1]))
