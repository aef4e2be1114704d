"""Changes that are under way, and may yet cut the link. The gateway's status tells nothing of them."""

from mavsec.doctor.finding import Finding

_PHASES = {
    "installing": "an update is being installed, and the Pi then restarts",
    "restarting": "the Pi is restarting to try another version",
    "trial": "a new version is on trial, and the Pi restarts if it fails",
}


def on_trial(subject: str) -> Finding:
    return Finding("on_trial", subject, "a change is on trial, and may be undone", "wait for its outcome")


def of_update(phase: str) -> list[Finding]:
    """`phase` is the appliance's updater's."""
    return [Finding("updating", "gateway", _PHASES[phase], "wait for its outcome")] if phase in _PHASES else []
