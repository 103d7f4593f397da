"""Drives headless Chromium through its DevTools pipe, in a namespace that has no network."""

import base64
import json
import os
import select
import shutil
import subprocess

import pytest

from support.captures import ROOT

TIMEOUT = 120
KEY_CODES = {"Enter": 13, "Tab": 9}


def isolated():
    command = ["unshare", "--net"] + (["--map-root-user"] if os.geteuid() else [])
    if subprocess.run([*command, "true"], capture_output=True).returncode != 0:
        pytest.skip("needs root or unprivileged user namespaces")
    return command


def chromium():
    if not shutil.which("chromium"):
        subprocess.run([ROOT / "scripts" / "packages.sh", "chromium", "fonts-dejavu-core"])
    return shutil.which("chromium") or pytest.skip("Debian's chromium could not be installed")


class Browser:
    def __init__(self, profile):
        options = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-dev-shm-usage"]
        options += ["--remote-debugging-pipe", f"--user-data-dir={profile}"]
        # It reads commands from descriptor 3 and answers on 4.
        pipes = ["sh", "-c", 'exec "$@" 3<&0 4>&1 </dev/null >/dev/null 2>&1', "sh"]
        self.process = subprocess.Popen(
            [*isolated(), *pipes, chromium(), *options],
            stdin=subprocess.PIPE,
            stdout=subprocess.PIPE,
            bufsize=0,
        )
        self.unread, self.calls, self.events, self.session = b"", 0, [], {}
        target = self.call("Target.createTarget", url="about:blank")
        self.session = self.call("Target.attachToTarget", flatten=True, **target)
        for domain in "Page", "Runtime", "Log", "Network":
            self.call(f"{domain}.enable")
        self.call("Emulation.setFocusEmulationEnabled", enabled=True)

    def close(self):
        self.process.stdin.close()
        self.process.wait(TIMEOUT)
        self.process.stdout.close()

    def receive(self):
        while b"\0" not in self.unread:
            assert select.select([self.process.stdout], [], [], TIMEOUT)[0], "Chromium hangs"
            data = self.process.stdout.read(1 << 20)
            assert data, "Chromium has ended"
            self.unread += data
        text, self.unread = self.unread.split(b"\0", 1)
        self.events.append(json.loads(text))
        return self.events[-1]

    def call(self, method, **params):
        self.calls += 1
        request = {"id": self.calls, "method": method, "params": params} | self.session
        self.process.stdin.write(json.dumps(request).encode() + b"\0")
        while (reply := self.receive()).get("id") != self.calls:
            pass
        assert "error" not in reply, reply
        return reply["result"]

    def seen(self, method):
        return [event["params"] for event in self.events if event.get("method") == method]

    def open(self, path, scheme="light", width=1280, height=900):
        feature = {"name": "prefers-color-scheme", "value": scheme}
        screen = {"width": width, "height": height, "deviceScaleFactor": 1, "mobile": False}
        self.call("Emulation.setEmulatedMedia", features=[feature])
        self.call("Emulation.setDeviceMetricsOverride", **screen)
        self.events.clear()
        self.call("Page.navigate", url=path.as_uri())
        while not self.seen("Page.loadEventFired"):
            self.receive()
        assert self.problems() == []

    def problems(self):
        """Exceptions, and what the browser logged, such as a breach of the page's policy."""
        return self.seen("Runtime.exceptionThrown") + self.seen("Log.entryAdded")

    def value(self, expression):
        """Waits for pending events first, since a <details> tells of its opening later."""
        later = f"new Promise((done) => setTimeout(done, 20)).then(() => {expression})"
        reply = self.call(
            "Runtime.evaluate", expression=later, returnByValue=True, awaitPromise=True
        )
        assert "exceptionDetails" not in reply and self.problems() == [], reply
        return reply["result"].get("value")

    def texts(self, selector):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        return self.value(f"{found}.map((element) => element.textContent)")

    def click(self, selector, text=""):
        found = f"[...document.querySelectorAll({json.dumps(selector)})]"
        self.value(f"{found}.find((e) => e.textContent.includes({json.dumps(text)})).click()")

    def press(self, *keys):
        for key in keys:
            text = {"Enter": "\r", "Tab": ""}.get(key, key)
            fields = {"key": key, "windowsVirtualKeyCode": KEY_CODES.get(key, 0)}
            self.call("Input.dispatchKeyEvent", type="keyDown", text=text, **fields)
            self.call("Input.dispatchKeyEvent", type="keyUp", **fields)

    def screenshot(self, path):
        self.value("0")
        path.write_bytes(base64.b64decode(self.call("Page.captureScreenshot")["data"]))
