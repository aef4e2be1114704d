"""Each test causes a fault around a running gateway, and requires that the doctor names it and nothing else."""

import os
import random
import socket
import tty

import pytest

from mavsec import keys
from mavsec.control import Client
from mavsec.doctor import examine
from rfbench.frames import Talker
from tests.gateway.link.hellos import hello_of


@pytest.fixture
def ground(site):
    site.station()
    return site


def test_whoever_is_missing_is_named_until_nothing_is_wrong(site):
    end = site.far_end(autopilot=False)
    assert "on the vehicle" in site.start().finds("no_autopilot", "no_ground_station").cure
    site.every(0.5, site.heartbeats(end.send, kind=2))
    assert f"udpin:127.0.0.1:{site.port}" in site.finds("no_ground_station").cure
    site.station()
    assert site.finds() is None


def test_a_silent_radio_that_is_lent_and_then_unplugged(ground):
    assert ground.start().finds("silent_radio").cause == "the radio has received nothing"
    with Client(ground.path) as client, client.released():
        assert ground.finds("paused").subject == "radio"
    ground.ptys.unplug("ground")
    assert "plug it in" in ground.finds("no_device").cure


def test_a_server_that_does_not_answer_is_a_fault_only_for_a_radio(ground):
    closed = [ground.cleanup.enter_context(socket.socket()) for _ in range(2)]
    for each in closed:
        each.bind(("127.0.0.1", 0))
    radio, endpoint = (f"tcp:127.0.0.1:{each.getsockname()[1]}" for each in closed)
    ground.configure(f'[[endpoint]]\nurl = "{endpoint}"', device=radio).start()
    expected = [("radio", "cannot_open", "fault"), (endpoint, "cannot_open", "warning")]
    ground.until(lambda: [(f.subject, f.code, f.level) for f in examine(ground.config, ground.status())] == expected)


def test_an_absent_coprocessor(ground):
    ground.path.write_text(ground.path.read_text().replace("[node]", '[node]\ncoprocessor = "absent-chip"'))
    assert "absent-chip" in ground.start().finds("coprocessor", "silent_radio").cause


def test_an_absent_accelerator(ground):
    ground.path.write_text(ground.path.read_text() + '\n[accelerator]\ndevice = "absent-fpga"\n')
    finding = ground.start().finds("accelerator", "silent_radio")
    assert (finding.level, finding.cause) == ("warning", "it cannot be used: no such file or directory")


def test_plain_mavlink_on_the_air(ground):
    ground.every(0.3, ground.heartbeats(ground.ptys.radios.air.write, kind=2))
    assert "unencrypted" in ground.start().finds("plain_mavlink").cause


@pytest.mark.parametrize("baud", [9600, 115_200])
def test_a_wrong_baud(ground, baud):
    ground.far_end()
    assert f"at {baud} baud" in ground.configure(baud=baud).start().finds("wrong_baud").cause


def test_a_peer_that_cannot_hear_this_end_is_no_wrong_baud(ground):
    ground.far_end()
    with ground.ptys.control() as radios:
        radios.ground.outage(1000)
    ground.start().until(lambda: ground.status()["radios"][0]["link"]["received"]["line_bytes"] > 1200)
    assert "other end" in ground.finds("no_handshake").cure


def test_a_foreign_fleet(ground):
    ground.far_end(keys.make_pair()[0])
    assert "mavsec pair" in ground.start().finds("foreign_fleet").cure


def test_two_ends_of_the_same_role(ground):
    ground.far_end(ground.fleet.issue("spare", "ground"))
    assert ground.start().finds("same_role").cause == "both ends hold ground keys"


def test_a_peer_that_is_not_named(ground):
    ground.far_end(ground.fleet.issue("other", "air"))
    assert "name it as a peer" in ground.start().finds("unnamed_peer").cure


def test_a_revoked_peer(ground):
    ground.far_end()
    ground.fleet.revoke("air")
    ground.configure(node=ground.ground.updated(ground.fleet.update()))
    assert ground.air.certificate.fingerprint in ground.start().finds("revoked_peer").cause


def test_a_cipher_mismatch(ground):
    ground.far_end(cipher="aes-256-gcm")
    assert "the peer uses aes-256-gcm" in ground.start().finds("cipher_mismatch").cause


def test_a_version_mismatch(ground):
    with ground.ptys.control() as radios:
        radios.clock.every(0.5, lambda: radios.air.write(hello_of(ground.air, 1, 1)))
    assert "an older mavsec" in ground.start().finds("version_mismatch").cause


def test_a_fixed_rate_at_one_end_only(ground):
    ground.far_end(fixed_rate=1000)
    assert "fixed_rate" in ground.start().finds("mode_mismatch").cure


def test_a_link_that_loses_much_and_then_stalls(ground):
    ground.far_end()
    ground.start().finds()
    ground.ptys.radios.faults.loss = 0.4
    assert "the air loses" in ground.finds("lossy").cause
    ground.ptys.radios.faults.loss = 1
    assert "range" in ground.finds("stalled").cure


def test_more_traffic_than_the_link_can_carry(ground):
    talker, rng = Talker(255, 190), random.Random(1)

    def flood():
        talker.say.gps_rtcm_data_send(0, 180, rng.randbytes(180))
        talker.say.attitude_send(0, *(rng.random() for _ in range(6)))
        ground.send(b"".join(talker.take()))

    ground.far_end()
    ground.start().every(0.01, flood)
    assert "GPS_RTCM_DATA" in ground.finds("overload").cure


def test_more_traffic_than_the_regions_duty_cycle_allows(ground):
    talker, rng = Talker(255, 190), random.Random(1)

    def stream():
        talker.say.gps_rtcm_data_send(0, 100, rng.randbytes(180))
        ground.send(*talker.take())

    ground.far_end()
    ground.configure(region="eu868").start().every(0.4, stream)
    assert "a duty cycle of 1% allows" in ground.finds("overload", "duty_cycle").cause


def test_an_autopilot_at_another_baud(ground):
    master, slave = os.openpty()
    for descriptor in (master, slave):
        ground.cleanup.callback(os.close, descriptor)
    tty.setraw(slave)
    ground.far_end()
    ground.configure(f'[[endpoint]]\nname = "fc"\nurl = "serial:{os.ttyname(slave)}:57600"').start().finds()
    os.write(master, b"\x00\x80\xf8" * 100)
    assert ground.finds("wrong_baud").subject == "fc"


def test_a_busy_port_a_failing_log_and_a_key_near_its_end(ground):
    taken = ground.cleanup.enter_context(socket.create_server(("127.0.0.1", 0)))
    (ground.folder / "logs").touch()
    air, node = ground.fleet.issue_pair("air2", "ground2", days=1)
    rest = f'[[endpoint]]\nurl = "tcpin:127.0.0.1:{taken.getsockname()[1]}"\n[tlog]\nfolder = "logs"'
    ground.far_end(air)
    assert "another port" in ground.configure(rest, node).start().finds("in_use", "log_failing", "expiring_key").cure
