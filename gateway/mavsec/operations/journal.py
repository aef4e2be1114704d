"""The file in a node's folder that carries a change over the link through a power cut."""

import logging
from pathlib import Path

from pydantic import ValidationError

from mavsec.errors import MavsecError
from mavsec.keys.store import JOURNAL_FILE
from mavsec.management.journal import Journal
from mavsec.operations import store

log = logging.getLogger(__name__)


def load(folder: Path) -> Journal:
    try:
        return Journal.model_validate(store.read(folder / JOURNAL_FILE) or {})
    except (MavsecError, ValidationError):
        log.warning("%s is damaged, so a change that was on trial stays as it is", folder / JOURNAL_FILE)
        return Journal()


def save(folder: Path, journal: Journal) -> None:
    store.write(folder / JOURNAL_FILE, journal.model_dump(mode="json"))


def on_trial_over_link(folder: Path) -> bool:
    """Only in the phase that ends by itself, so that a cable can always mend an end whose peer is gone."""
    return (entry := load(folder).open) is not None and entry.phase == "trying"
