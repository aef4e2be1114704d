import re

import pytest

from mavsec import cli
from mavsec.cli.frame import TASKS
from rfbench import cli as rf_bench


def help_of(capsys, main, *command):
    with pytest.raises(SystemExit):
        main([*command, "--help"])
    return capsys.readouterr().out


@pytest.mark.parametrize(
    ("main", "command"), [(cli.main, ""), (cli.main, "status"), (cli.main, "radio set"), (rf_bench.main, "live")]
)
def test_a_flag_has_no_type_beside_it(capsys, main, command):
    text = help_of(capsys, main, *command.split())
    assert "--help" in text and "bool" not in text


def test_commands_are_grouped_by_task(capsys):
    assert re.findall(r"─ (\w[\w ]*) ─", help_of(capsys, cli.main)) == ["Options", *TASKS]
