"""The fuzzers' short form. Each says at its top what it requires; that no nonce repeats is in rig.h."""

import subprocess
from pathlib import Path

import pytest

ROOT = Path(__file__).parents[3]


@pytest.mark.parametrize("part", ["parser", "codec", "coding", "link"])
def test_fuzzing_under_the_sanitizers(part):
    fuzzer = f"build/fuzz/sanitized/{part}"
    subprocess.run(["make", "--silent", fuzzer], cwd=ROOT, check=True)
    done = subprocess.run([ROOT / fuzzer, "1", "30"], capture_output=True, text=True)
    assert (done.returncode, done.stderr) == (0, "")
    assert done.stdout
