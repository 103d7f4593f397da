"""GitHub's cache, as actions/cache/restore and actions/cache/save use it."""

import os
import subprocess


class Cache:
    """An entry cannot be replaced, and serves only the path that it was saved from."""

    def __init__(self, folder):
        self.folder, self.entries = folder, []
        folder.mkdir()

    def restore(self, inputs):
        """Returns the step's outputs."""
        key, path = inputs["key"], inputs["path"]
        assert key and len(key) <= 512 and "," not in key
        held = [name for name, where in reversed(self.entries) if where == path]
        starts = [key, *inputs.get("restore-keys", "").splitlines()]
        found = [name for start in starts for name in held if name.startswith(start)]
        outputs = {"cache-primary-key": key}
        if found:
            matched = key if key in found else found[0]
            self.tar("-x", self.entries.index((matched, path)))
            outputs |= {"cache-matched-key": matched, "cache-hit": str(matched == key).lower()}
        return outputs

    def save(self, inputs):
        """GitHub warns of either mistake, on every such run."""
        entry = inputs["key"], inputs["path"]
        assert os.path.exists(inputs["path"]) and entry not in self.entries, entry
        self.tar("-c", len(self.entries), inputs["path"])
        self.entries.append(entry)
        return {}

    def tar(self, verb, number, *paths):
        archive = self.folder / f"{number}.tzst"
        subprocess.run(["tar", verb, "-P", "--zstd", "-f", archive, *paths], check=True)
