"""A gateway that gives no status, or could not start again. Nothing here opens a device."""

from collections.abc import Iterator

from mavsec import keys
from mavsec.config import Config, ConfigError
from mavsec.doctor.finding import Finding
from mavsec.errors import MavsecError
from mavsec.system import process

NOT_RUNNING = Finding(
    "not_running",
    "gateway",
    "no gateway is running with this configuration",
    process.HOW_TO_START,
)
NOT_ANSWERING = Finding(
    "not_answering",
    "gateway",
    "it does not answer, and probably forwards nothing",
    process.HOW_TO_RESTART,
)


def stopped(config: Config) -> Iterator[Finding]:
    if config.node.state:
        try:
            keys.load_node(config.node.state)
        except MavsecError as error:
            yield Finding.from_line("bad_keys", "keys", str(error))
    yield NOT_RUNNING


def bad_settings(error: ConfigError) -> Iterator[Finding]:
    return (cannot_start(problem.text) for problem in error.problems)


def cannot_start(cause: str) -> Finding:
    return Finding("bad_settings", "settings file", cause, "mend the settings file, or the gateway cannot start again")
