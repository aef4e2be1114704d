"""The link of a released commit, in a process of its own, behind the calls that a simulated end makes.

Run as a script with that commit's package first on the path, it is the far side of the pipe.
"""

import os
import pickle
import random
import shutil
import subprocess
import sys
from pathlib import Path
from types import SimpleNamespace

ROOT = Path(__file__).parents[3]


def unpack(commit, folder):
    """False if this checkout lacks that commit. The C is today's: the recorded sessions hold it to the old formats."""
    archive = subprocess.run(["git", "archive", commit, "gateway/mavsec"], cwd=ROOT, capture_output=True)
    if archive.returncode:
        return False
    subprocess.run(["tar", "-x", "-C", folder], input=archive.stdout, check=True)
    for built in (ROOT / "gateway").rglob("*.so"):
        shutil.copy(built, folder / built.relative_to(ROOT))
    return True


class Released:
    def __init__(self, folder):
        environment = {**os.environ, "PYTHONPATH": str(folder / "gateway")}
        pipe = subprocess.PIPE
        self._process = subprocess.Popen([sys.executable, "-P", __file__], stdin=pipe, stdout=pipe, env=environment)

    def __getattr__(self, name):
        def call(*arguments):
            pickle.dump((name, *(bytes(x) if isinstance(x, bytes) else x for x in arguments)), self._process.stdin)
            self._process.stdin.flush()
            return pickle.load(self._process.stdout)

        return call

    def close(self):
        self._process.communicate()


def serve():
    from mavsec.keys import Node
    from mavsec.link import Link, Settings
    from mavsec.radios import MODELS

    entropy = random.Random(1).randbytes
    while sys.stdin.buffer.peek():
        (name, *arguments), answer = pickle.load(sys.stdin.buffer), None
        if name == "boot":
            node, model = Node.from_bytes(arguments[0], "node"), MODELS[arguments[1]]
            settings = Settings(model.profile(baud=57600), padding=model.padding, rekey_seconds=8)
            link, strip = Link(settings, node, random=entropy), model.receive_filter()
            answer = sys.modules["mavsec"].__file__
        elif name == "receive":
            link.receive(strip(arguments[0]), arguments[1])
        elif name == "poll":
            output = link.poll(*arguments)
            answer = SimpleNamespace(data=output.data, frames=output.frames, events=[], deadline=output.deadline)
        elif name == "status":
            status = link.status(*arguments)
            answer = SimpleNamespace(state=status.state, rekeys=status.rekeys)
        else:
            link.send(*arguments)
        pickle.dump(answer, sys.stdout.buffer)
        sys.stdout.buffer.flush()


if __name__ == "__main__":
    serve()
