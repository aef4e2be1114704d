from collections import Counter
from pathlib import Path

import pytest

SHARED = Path(__file__).resolve().parents[2] / "shared"


@pytest.fixture(scope="session")
def shared():
    """Finds a file of outside data (vectors, flight logs), or skips the test."""

    def find(name):
        if not (SHARED / name).exists():
            pytest.skip(f"needs the outside data file {name} in a folder named shared beside the checkout")
        return SHARED / name

    return find


def pytest_terminal_summary(terminalreporter):
    """Ends with how many tests were skipped, and what would let them run."""
    skipped = terminalreporter.stats.get("skipped", [])
    reasons = Counter(report.longrepr[2].removeprefix("Skipped: ") for report in skipped)
    if skipped:
        terminalreporter.section(f"{len(skipped)} tests were skipped")
    for reason, count in reasons.most_common():
        terminalreporter.line(f"{count:5}  {reason}")
