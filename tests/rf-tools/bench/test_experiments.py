"""Each experiment on simulated radios, checked against what arithmetic says it must find."""

import json
import multiprocessing
import tomllib

import pytest

from mavsec.config import validate_config
from mavsec.radios import MODELS
from rfbench.experiments import payload_ciphers, replay, stretches
from rfbench.frames import Talker, checksum_holds, mavlink, payload
from rfbench.results.statistics import mean
from rfbench.testbed import Simulation
from rfbench.testbed.schemes import Scheme, Signer
from rfbench.vehicle import traffic

QUICK = ("--sim", "srf", "--repeats", 1)


def test_padding_saves_the_timeout_until_the_fill_costs_more(bench):
    results = bench("padding", *QUICK)
    messages, pays = results["messages"], results["pays"]
    assert [mean(messages, "bytes", message=14, form=form) for form in ("plaintext", "ciphertext", "padded")] == [
        14,
        32,
        36,
    ]
    for row in messages.rows:
        waits = 100 if row["bytes"] % 12 else 0
        assert row["line_time"] < row["time"] - waits < row["line_time"] + 2
        assert row["throughput"] == pytest.approx(row["bytes"] / row["time"], rel=1e-4)
    assert mean(pays, "pays", timeout=100, packet_size=12) == 100
    byte_ms = 2 * 10 / 115.2 + 8 / 250
    assert mean(pays, "largest_fill", timeout=16, packet_size=240) == pytest.approx(16 / byte_ms, abs=1)


def test_throughput_finds_each_schemes_limit(bench):
    results = bench("throughput", *QUICK, "--loads", "0.5, 2", "--losses", "5 %")
    load, loss = results["load"], results["loss"]
    assert len(load.rows) == 16
    for direction in "air to ground", "ground to air":
        full = {scheme: mean(load, "goodput", load=2, scheme=scheme, direction=direction) for scheme in SCHEMES}
        assert full["plain"] == pytest.approx(960, rel=0.04)
        assert full["signed"] == pytest.approx(960 * 36 / 49, rel=0.08)
        assert full["mavsec, uncompressed"] < full["plain"]
        assert full["mavsec"] == pytest.approx(1920, rel=0.05)
    assert mean(load, "delay_p95", load=2, scheme="plain") == pytest.approx(4096 / 0.96, rel=0.03)
    assert mean(loss, "lost", scheme="plain") == pytest.approx(100 - 100 * 0.95**4, abs=6)
    assert mean(loss, "lost", scheme="mavsec") < mean(loss, "lost", scheme="plain") / 2


SCHEMES = ("plain", "signed", "mavsec, uncompressed", "mavsec")


def test_a_seed_gives_the_same_figures_with_any_number_of_workers(bench, monkeypatch):
    arguments = ("throughput", *QUICK, "--loads", "", "--losses", "0.1", "--seconds", 3)
    first = bench(*arguments)
    files = [(bench.out / name).read_bytes() for name in ("results.csv", "results.json", "report.html")]
    assert bench(*arguments, "--seed", 2).tables != first.tables
    monkeypatch.setattr("rfbench.cli.options.WORKERS", 2)
    bench(*arguments)
    assert [(bench.out / name).read_bytes() for name in ("results.csv", "results.json", "report.html")] == files


def test_signed_frames_are_what_pymavlink_accepts():
    receiver, sign = mavlink.MAVLink(None), Signer()
    receiver.signing.secret_key = bytes(32)
    old = mavlink.MAVLink_heartbeat_message(2, 3, 0, 0, 4, 3).pack(mavlink.MAVLink(None, 1, 1), force_mavlink1=True)
    for frame in [bytes(old), *(send.frame for send in traffic(1))]:
        assert receiver.decode(bytearray(sign(frame))).get_signed()


@pytest.mark.parametrize("name", payload_ciphers.NAMES)
def test_payload_ciphers_hide_the_payload_and_give_it_back(name):
    cipher = payload_ciphers.PayloadCipher(name)
    long = [payload_ciphers.with_payload(traffic(1)[0].frame, bytes(range(1, size + 1))) for size in (240, 255)]
    for frame in [*(send.frame for send in traffic(1)), *long]:
        sealed = cipher.seal(frame)
        assert checksum_holds(sealed)
        assert payload(sealed) != payload(frame)
        assert payload(cipher.open(sealed)).rstrip(b"\0") == payload(frame).rstrip(b"\0")


def test_only_mavsecs_ciphers_refuse_a_flipped_bit_and_a_replay(bench):
    results = bench("ciphers", *QUICK, "--seconds", 3)
    outcomes = {row["cipher"]: row for row in results["tampering"].rows}
    assert len(outcomes) == len(results["host"].rows) == 8
    for name, row in outcomes.items():
        ours = name.startswith("mavsec")
        assert row["flips"] >= 256
        assert (row["accepted"], row["replay"]) == ((0, "refused") if ours else (row["flips"], "accepted"))
        assert row["exact"] == (0 if ours or "CBC" in name else row["flips"])
    frames = {row["cipher"]: row["frames"] for row in results["radio"].rows}
    assert frames["payload AES-CBC"] < frames["payload ChaCha20"] == frames["plain"] < frames["mavsec aes-256-gcm"]


def test_handshake_includes_the_devices_figures_when_they_are_there(bench, tmp_path):
    firmware = {"cortex-m4": {"aq": 7}, "paper": {"cortex-m4": {"aq": 9}}, "method": {"cortex-m4": "counted"}}
    (tmp_path / "mcu.json").write_text(json.dumps(firmware))
    (tmp_path / "fpga.json").write_text('{"rows": [{"a": []}]}')
    results = bench("handshake", *QUICK, "--benchmarks", tmp_path)
    assert mean(results["loss"], "bytes", loss=0) > 2 * (48 + 44)
    assert mean(results["loss"], "time", loss=0) < mean(results["loss"], "time", loss=20)
    assert {row["model"] for row in results["models"].rows if row["up"]} == MODELS.keys()
    assert {row["curve"] for row in results["cpu"].rows} == {"FourQ", "FourQ with BPV", "X25519", "P-256"}
    assert results["firmware"].rows == [{"chip": "cortex-m4", "operation": "aq", "cycles": 7, "paper_cycles": 9}]
    assert "fpga.json is damaged" in results.summary[-1]
    (tmp_path / "fpga.json").write_text('{"title": "GCM", "method": "", "rows": [{"LUTs": 5}]}')
    assert bench("handshake", *QUICK, "--benchmarks", tmp_path)["accelerator"].columns[0].label == "LUTs"


def test_replay_accounts_for_every_frame_however_the_log_is_cut(bench, write_log, monkeypatch):
    sends = traffic(40)
    whole = bench("replay", write_log(sends), *QUICK)
    monkeypatch.setitem(replay.STRETCH, "simulated", 13.0)
    cut = bench("replay", write_log(sends), *QUICK)
    for scheme in "plain", "mavsec":
        for table in "totals", "timeline", "messages":
            assert sum(row["frames"] for row in cut[table].rows if row["scheme"] == scheme) == len(sends)
        for table, name in ("totals", "delivered"), ("messages", "cost_kb"):
            both = [mean(results[table], name, scheme=scheme) for results in (whole, cut)]
            assert both[0] == pytest.approx(both[1], rel=0.1)
    down = {"direction": "air to ground"}
    assert mean(whole["totals"], "arrived", scheme="plain", **down) < 75
    assert mean(whole["totals"], "arrived", scheme="mavsec", **down) > 99
    assert whole["messages"].rows[0]["message"] == "ATTITUDE"


def test_replay_gives_the_same_in_workers_and_of_a_log_too_long_to_keep(bench, write_log, monkeypatch):
    monkeypatch.setitem(replay.STRETCH, "simulated", 5.0)
    arguments = "replay", write_log(traffic(18)), "--sim", "sik", "--repeats", 2
    kept = bench(*arguments)
    monkeypatch.setattr("rfbench.cli.options.WORKERS", 2)
    assert bench(*arguments) == kept
    monkeypatch.setattr("rfbench.experiments.survey.MOST_KEPT", len(traffic(18)) // 2)
    assert bench(*arguments) == kept


def test_a_replay_that_is_refused_leaves_no_worker(bench, write_log, monkeypatch):
    monkeypatch.setattr("rfbench.cli.options.WORKERS", 2)
    log = write_log()
    assert "cannot make the folder" in bench.refuses("replay", log, "--sim", "srf", "--out", log)
    assert not multiprocessing.active_children()
    radio = Talker(51, 68)
    radio.say.radio_status_send(*[1] * 7)
    log = write_log([(0, "air", *radio.take())])
    assert "nothing that would cross" in bench.refuses("replay", log, "--sim", "srf")


@pytest.mark.parametrize(
    ("model", "settings", "loss"),
    [
        ("srf", {}, 0),
        ("srf", {"baud": 115200, "packet_size": 48, "timeout_ms": 16}, 0.1),
        ("srf", {"packet_size": 240, "timeout_ms": 1}, 0),
        ("srf", {"baud": 57600, "packet_size": 97, "timeout_ms": 700, "air_rate": 38400}, 0.05),
        ("e22", {"packet_size": 64}, 0.1),
        *((model, {}, 0) for model in ("e32", "hc12", "xbee")),
        ("serial", {"rate": 500}, 0),
    ],
)
def test_tune_finds_the_radios_settings(bench, model, settings, loss):
    options = [word for name, value in settings.items() for word in (f"--{name.replace('_', '-')}", value)]
    results = bench("tune", "--sim", model, "--loss", loss, *options)
    truth = MODELS[model].profile(**{name.replace("timeout", "packet_timeout"): v for name, v in settings.items()})
    found = results["found"]
    assert {row["packet_size"] for row in found.rows} == {truth.packet_size}
    assert mean(found, "timeout") == pytest.approx(1000 * truth.packet_timeout, rel=0.1, abs=0.01)
    assert mean(found, "rate") == pytest.approx(truth.rate, rel=0.1)
    assert mean(found, "loss") == pytest.approx(100 * loss, abs=4)
    config = validate_config({"node": {"state": "air"}, **tomllib.loads(results.configuration)}, bench.out / "a.toml")
    planned = config.radio[0].settings().radio
    assert planned.packet_size == truth.packet_size
    assert planned.rate == pytest.approx(truth.rate, rel=0.12)
    assert results.configuration in bench.printed.out


@pytest.mark.parametrize("size", [118, 250])
def test_tune_sees_through_time_slots(bench, size):
    found = bench("tune", "--sim", "SiK", "--packet-size", size, "--repeats", 1)["found"]
    assert size / 2 < mean(found, "packet_size") <= size, "a window may cut a packet short"
    assert f"packet_size = {size}\n" in bench.printed.out and "packet_timeout_ms" not in bench.printed.out
    assert mean(found, "timeout") < 5, "the wait for a slot, of up to 120 ms, is no timeout"


@pytest.mark.parametrize("model", MODELS)
def test_a_trial_that_is_played_once_for_all_repeats_is_the_same_under_every_seed(model):
    bed, plain = Simulation(MODELS[model], MODELS[model].profile(), 0, 0.0), Scheme("plain")
    (stretch,) = stretches.stretches(traffic(8), 60)
    first, *others = (stretches.play(bed, stretches.Task(stretch, plain, repeat)) for repeat in range(3))
    assert bed.is_certain(plain) == (others == [first] * 2)
    assert not bed.is_certain(Scheme("mavsec", {}))
    assert not Simulation(bed.model, bed.profile, 0, 0.1).is_certain(plain)
