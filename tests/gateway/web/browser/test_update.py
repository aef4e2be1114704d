"""The page over the real helper, with the test in the updater's place. `make test-image` runs the real updater."""

import pytest
from playwright.sync_api import expect

from mavsec.appliance.update.records import Job, Record
from rfbench.demo import Host
from rfbench.vehicle import Station, Vehicle
from tests.gateway.web.browser.pilot import in_full
from tests.gateway.web.support import served, until


@pytest.fixture
def layout(appliance):
    (appliance.layout.top / "etc/rauc/keyring.pem").touch()
    return appliance.layout


def test_an_update_shows_its_progress_and_why_it_was_refused(layout, visit, tmp_path):
    (file := tmp_path / "new.raucb").write_bytes(b"hsqs" + bytes(6_000_000))
    with served(layout.config) as page:
        pilot = visit(page).open("/system")
        pilot.attach("The update's file", file)
        pilot.press("Install and restart")
        pilot.sees("Do not fly yet")
        assert layout.update_upload.read_bytes() == file.read_bytes()
        Job(percent=61).save(layout.update_job)
        expect(pilot.tab.get_by_role("progressbar", name="The update")).to_have_attribute("value", "61")
        Record(outcome="The file is damaged.", failed=True).save(layout.update_record)
        layout.update_job.unlink()
        pilot.sees("The file is damaged.")
        pilot.press("Dismiss")
        expect(pilot.tab.get_by_text("The file is damaged.")).to_have_count(0)


@in_full
def test_going_back_and_a_trial_that_fails_across_a_restart(layout, visit):
    Record(roots={"b": "0.8.0+1"}).save(layout.update_record)
    with served(layout.config) as page:
        pilot = visit(page).open("/system")
        pilot.sees("The card also holds version 0.8.0+1")
        pilot.press("Go back to it")
        pilot.answer("The link is down while the Pi restarts", "Go back to it")
        assert until(lambda: layout.update_job.exists() and Job.load(layout.update_job)).source == "spare"
        pilot.sees("Changing the version")
        pilot.inspect("updating")
        Record(stage="restarting").save(layout.update_record)
        layout.update_job.unlink()
        pilot.sees("The Pi is restarting")
        expect(pilot.control("Go back to it")).to_have_count(0)
    pilot.sees("No contact with this page's server")
    why = "Version 0.8.0+1 was not kept: its gateway did not start."
    Record(outcome=why, failed=True).save(layout.update_record)
    with served(layout.config, None, listen=page.site.listen):
        pilot.sees(why)
        pilot.inspect("update-failed")


@in_full
def test_a_sound_link_is_not_fit_while_a_version_is_on_trial(layout, live, rig, visit):
    with Host(Vehicle(rate=200, flying=False), rig.air.address), Host(Station(), rig.ground.address):
        pilot = visit(live).open()
        pilot.verdict_is("Link fit to fly")
        Record(stage="trial").save(layout.update_record)
        pilot.sees("a new version is on trial")
        pilot.verdict_is("Not fit to fly")
        pilot.tab.close()
        assert not live.status()["fit"]
        Record().save(layout.update_record)
        until(lambda: live.status()["fit"])
