"""The project's own tests, run by the zip's Python on the zip's packages."""

import re
from pathlib import Path

import pytest

from tools.windows.wine import WORK

SUITES = ("link", "codec", "keys", "crypto", "ciphers", "system/test_any.py", "ground/test_settings.py")
LINUX_ONLY = (
    "--ignore=tests/gateway/keys/test_running.py",  # ptys
    "--deselect=tests/gateway/codec/test_bad_input.py::test_fuzzing_under_the_sanitizers",  # a compiler
    "--ignore=tests/gateway/codec/test_chip.py",  # a compiler
    "--ignore=tests/gateway/link/test_catalogue.py",  # MAVLink's XML, which the zip leaves out
    "--ignore=tests/gateway/keys/test_kills.py",  # fork
    "--ignore=tests/gateway/keys/test_sessions.py",  # SIGTERM
    "--deselect=tests/gateway/keys/test_faults.py::test_first_boot",  # the appliance
    *(
        f"--deselect=tests/gateway/keys/test_commands.py::test_{name}"
        for name in (
            "pair_makes_private_files",  # file modes; system/test_any.py checks the access lists
            "warnings_of_expiry_and_of_an_open_mode",
            "a_person_at_a_terminal_is_asked_for_a_passphrase",  # ptys
            "going_without_a_passphrase_is_chosen_or_else_mentioned",
            "no_key_appears_that_the_roster_lacks",  # breaks os.replace, which Windows does not use
            "a_mistake_gets_one_line[node update air /dev/zero",
        )
    ),
)


@pytest.mark.timeout(1800)
@pytest.mark.parametrize("suite", SUITES)
def test_a_suite_passes(wine, folder, suite, capsys):
    options = ["-q", "--tb=short", "-p", "no:cacheprovider", "--basetemp", folder / "tests"]
    arguments = [
        "-X",
        "utf8",
        "-B",
        Path(__file__).with_name("run_pytest.py"),
        WORK / "pytest",
        *options,
        *LINUX_ONLY,
        f"tests/gateway/{suite}",
    ]
    done = wine.run("python/python.exe", *arguments, cwd=Path.cwd())
    assert done.returncode == 0, done.stdout + done.stderr
    summary = done.stdout.splitlines()[-1]
    assert re.match(r"\d+ passed", summary)
    with capsys.disabled():
        print(f"\n{suite} under Wine: {summary}")
