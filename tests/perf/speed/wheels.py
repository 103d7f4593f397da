"""Released wheels that tests and benchmarks compare, downloaded once into the dependency folder."""

import os
import subprocess
import sys
import tempfile
from pathlib import Path

DEPS = Path(os.environ.get("KREPLAY_DEPS", Path(__file__).resolve().parents[3] / "build" / "deps"))
FOLDER = Path(os.environ.get("KREPLAY_WHEELS", DEPS / "wheels"))
PLATFORMS = ["manylinux_2_28_x86_64", "manylinux_2_24_x86_64", "manylinux2014_x86_64"]


def wheel(name: str, version: str) -> Path:
    pattern = f"{name.replace('-', '_')}-{version}-*.whl"
    if not any(FOLDER.glob(pattern)):
        FOLDER.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=FOLDER) as partial:
            download = [sys.executable, "-m", "pip", "download", "--quiet", "--no-deps"]
            platforms = [f"--platform={platform}" for platform in PLATFORMS]
            subprocess.run([*download, *platforms, "-d", partial, f"{name}=={version}"], check=True)
            for file in Path(partial).iterdir():
                file.rename(FOLDER / file.name)
    return next(FOLDER.glob(pattern))
