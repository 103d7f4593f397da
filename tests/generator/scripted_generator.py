"""A generator that does as each input says. An input's `reply` is sent as it is, with the id."""

import json
import os
import signal
import subprocess
import sys
import time


def act(deed):
    if deed == "segfault":
        os.kill(os.getpid(), signal.SIGSEGV)
    elif deed == "raise":
        raise ValueError("no rule for this operator")
    elif deed == "exit":
        sys.exit(0)
    elif deed == "exit-leaving-a-child":
        subprocess.Popen(["sleep", "600"])
        os._exit(3)
    elif deed == "hang":
        child = subprocess.Popen(["sleep", "600"])
        with open("child.pid", "w") as file:
            file.write(str(child.pid))
        time.sleep(600)
    elif deed == "chatter":
        print("warming up\n{'not': 'json'}\n" + "x" * 300_000)
        print("y" * 300_000, file=sys.stderr)
    elif deed == "meet":  # returns only once two processes are here
        open(f"here.{os.getpid()}", "w").close()
        while sum(name.startswith("here.") for name in os.listdir()) < 2:
            time.sleep(0.01)


for line in sys.stdin:
    request = json.loads(line)
    with open("requests.log", "a") as log:
        log.write(f"{os.getpid()} {line}")
    script = request["input"]
    act(script.get("do"))
    print(script.get("line") or json.dumps({"id": request["id"]} | script["reply"]), flush=True)
    if "--once" in sys.argv:
        break
