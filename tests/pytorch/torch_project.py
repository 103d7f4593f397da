"""A repository whose commands run in an environment with PyTorch."""

import os
import re
import shutil
from pathlib import Path

from support.recorder import Project

PROGRAMS = Path(__file__).parent / "programs"


class TorchProject(Project):
    """Holds the programs. Its compile caches start empty, and last from one capture to the next."""

    def __init__(self, root, python):
        super().__init__(root)
        self.interpreter = python
        shutil.copytree(PROGRAMS, root, dirs_exist_ok=True)
        caches = ("TRITON_CACHE_DIR", "TORCHINDUCTOR_CACHE_DIR", "TORCH_EXTENSIONS_DIR")
        self.settings = {name: str(root.with_name(name)) for name in caches} | {
            "PATH": f"{python.parent}:{os.environ['PATH']}",
            "LD_LIBRARY_PATH": "",
            "TORCHINDUCTOR_COMPILE_THREADS": "1",
            "OMP_NUM_THREADS": "1",
            "KREPLAY_CPU_HAZARDS": "1",  # so that every kernel is a test for false alarms
        }

    def python(self, *arguments, **settings):
        return self.capture(self.interpreter, *arguments, **self.settings, **settings)

    def pytest(self, *arguments, **settings):
        return self.python("-m", "pytest", "-q", "-p", "no:cacheprovider", *arguments, **settings)


def assert_identical(diff, first, second):
    result = diff(first.path, second.path)
    assert (result.status, result.kinds) == (0, []), result.stdout
    assert "Nothing changed" in result.stdout
    assert not re.search("stopped the kernel (?!.*overrun)", first.stderr), first.stderr
    assert "cannot be replayed" not in first.stderr
