import signal
import subprocess
import sys

import pytest
from serial import Serial


def test_two_programs_talk_over_the_devices_and_a_stop_removes_them(bench, tmp_path):
    folder = tmp_path / "my radios"
    command = [sys.executable, "-m", "rfbench", "simulate", "sik", "--folder", folder]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as radios:
        try:
            paths = [radios.stdout.readline().split(maxsplit=1)[1].strip() for _ in range(2)]
            with Serial(paths[0], 57_600) as air, Serial(paths[1], 57_600, timeout=30) as ground:
                air.write(b"hello")
                assert ground.read(5) == b"hello"
            assert "exists" in bench.refuses("simulate", "--folder", folder)
        finally:
            radios.send_signal(signal.SIGTERM)
        assert "The air radio sent" in radios.stdout.read()
    assert radios.returncode == 0
    assert not list(folder.iterdir())


@pytest.mark.parametrize(
    ("options", "words"), [(["nrf"], "choose from"), (["--baud", 12345], "standard"), (["--air-rate", 1], "--air-rate")]
)
def test_a_mistake_gets_one_line(bench, options, words):
    assert words in bench.refuses("simulate", *options)
