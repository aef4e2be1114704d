"""What each start makes of the last attempt, before the gateway reads /data."""

from mavsec import files
from mavsec.appliance.boot_files import BootFiles, software_files
from mavsec.appliance.layout import Layout
from mavsec.appliance.update import keepsakes
from mavsec.appliance.update.records import Job, Record
from mavsec.appliance.update.release import Release

_UNEXPLAINED = {
    "restarting": "it did not boot, or the power was cut",
    "trial": "it crashed during its trial, or the Pi was restarted or lost power",
}


def settle(layout: Layout, card: BootFiles | None) -> list[str]:
    """Returns what the user should know. It may be repeated, so a power cut here loses nothing."""
    release, record, notices = Release.running(layout.top), Record.load(layout.update_record), []
    with files.explained("erase", layout.update_bundle):
        layout.update_bundle.unlink(missing_ok=True)
        with layout.as_service():
            layout.update_upload.unlink(missing_ok=True)
    if record.stage:
        if record.stage != "copying":
            notices = keepsakes.put_back(layout, release.root)
        _advance(record, release)
        record.save(layout.update_record)
    if not release.on_trial:
        keepsakes.forget_secrets(layout)
        if card and software_files(card.names()):
            Job("card").save(layout.update_job)
    if card and record.outcome and not release.on_trial:
        card.write_update(record.outcome)
    return notices


def _advance(record: Record, release: Release) -> None:
    wanted, runs = f"Version {record.target_version}", release.version
    if release.on_trial:
        record.stage = "trial"
    elif release.root == record.target:
        record.keep()
    elif record.stage == "copying":
        record.conclude(
            f"{wanted} was not installed: the Pi stopped during the copy. Version {runs} runs on.", failed=True
        )
    else:
        cause = record.cause or _UNEXPLAINED.get(record.stage, "it failed its trial")
        record.conclude(f"{wanted} was not kept: {cause}. The Pi went back to version {runs}.", failed=True)
