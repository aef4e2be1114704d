"""The three files, comparing runs, and what a user can get wrong."""

import csv
import json
import os
import re
import signal
import subprocess
import sys
import time
from html.parser import HTMLParser

import pytest

from rfbench.frames import Talker
from rfbench.results.model import load
from rfbench.results.statistics import estimate
from rfbench.vehicle import traffic

TUNE = ("tune", "--sim", "srf", "--repeats", 2)


class Page(HTMLParser):
    def __init__(self, path):
        super().__init__()
        self.tags, self.links, self.text = [], [], ""
        self.feed(path.read_text())

    def handle_starttag(self, tag, attributes):
        self.tags.append(tag)
        self.links += [value for name, value in attributes if name.endswith(("href", "src"))]

    def handle_data(self, data):
        self.text += data


def test_the_interval_is_students():
    assert estimate([1, 2, 3]) == pytest.approx((2, 4.303 / 3**0.5))
    assert estimate([5]) == (5, None)


def test_a_run_leaves_three_files_that_say_how_it_was_made(bench):
    results = bench(*TUNE, "--seed", 7)
    saved = json.loads((bench.out / "results.json").read_text())
    assert (saved["format"], saved["source"], saved["seed"], saved["settings"]["baud"]) == (1, "simulated", 7, 9600)
    assert re.match(r"\d+\.\d+", saved["version"])
    rows = list(csv.DictReader((bench.out / "results.csv").read_text().splitlines()))
    assert len(rows) == sum(len(table.rows) for table in results.tables)
    assert [row["packet_size"] for row in rows if row["table"] == "found"] == ["12", "12"]
    page = Page(bench.out / "report.html")
    assert "svg" in page.tags
    assert "Bytes written" in page.text
    assert all(link.startswith("#") for link in page.links)


def test_compare_writes_one_runs_files_again(bench):
    bench(*TUNE, out="run")
    before = {file.name: file.read_bytes() for file in bench.out.iterdir()}
    (bench.out / "report.html").unlink()
    bench("compare", "run", out="run")
    assert {file.name: file.read_bytes() for file in bench.out.iterdir()} == before


def test_text_from_a_log_stays_text(bench, write_log):
    texts = ["<script>alert(1)</script>", "=cmd|' /C calc'!A0", " @SUM(1)", "[red]$\\frac$\x1b[2J"]
    vehicle = Talker(1, 1)
    for text in texts:
        vehicle.say.statustext_send(4, text.encode())
    log = write_log([*((0, "air", frame) for frame in vehicle.take()), *traffic(3, 400)], "<img src=x>[b]\x1b.tlog")
    bench("replay", log, "--sim", "srf", "--repeats", 1)
    page = Page(bench.out / "report.html")
    assert not {"script", "img"} & set(page.tags)
    assert texts[0] in page.text
    assert "<img src=x>[b]?.tlog" in bench.printed.out
    rows = csv.DictReader((bench.out / "results.csv").read_text().splitlines())
    cells = {row["text"] for row in rows if row["text"]}
    assert cells == {texts[0], "'" + texts[1], "'" + texts[2], "[red]$\\frac$?[2J"}


def test_a_damaged_log_is_replayed_with_a_count_of_what_was_skipped(bench, write_log):
    log = write_log(traffic(3))
    log.write_bytes(b"junk" + log.read_bytes() + bytes(5))
    assert "4 stray bytes, 5 bytes of a cut end" in bench("replay", log, "--sim", "srf", "--repeats", 1).summary[0]


def test_compare_overlays_runs(bench):
    bench(*TUNE, out="$old$")
    bench(*TUNE, "--packet-size", 48, out="new")
    merged = bench("compare", "$old$", "new/results.json")
    assert {(row["run"], row["packet_size"]) for row in merged["found"].rows} == {("$old$", 12), ("new", 48)}
    assert merged.settings["packet_size"] == "$old$: 12; new: 48"
    assert ">$old$</text>" in (bench.out / "report.html").read_text()
    assert "holds one of the runs" in bench.refuses("compare", "$old$", "new", "--out", "new")
    bench("padding", "--sim", "srf", "--no-sweep", out="other")
    assert "runs of padding and tune" in bench.refuses("compare", "new", "other")


@pytest.mark.parametrize(
    ("content", "words"),
    [("{", "not a result of rf-bench"), ('{"format": 2}', "newer format"), ('{"experiment": "tune"}', "source")],
)
def test_compare_refuses_what_is_no_result(bench, tmp_path, content, words):
    (tmp_path / "results.json").write_text(content)
    assert words in bench.refuses("compare", tmp_path)


@pytest.mark.parametrize(
    ("arguments", "words"),
    [
        ("padding", "say where to run"),
        ("padding --sim srf --port a", "say where to run"),
        ("padding --sim nrf", "choose from srf"),
        ("padding --sim srf --packet-size 5", "--packet-size must be 12 to 240"),
        ("padding --sim srf --timeout-ms -1", "--timeout-ms must be"),
        ("padding --sim srf --loss 5", "0% to 95%"),
        ("padding --sim srf --loss nan", "0% to 95%"),
        ("padding --port absent --port other", "no such device"),
        ("padding --port a --port ./a", "one for each radio"),
        ("throughput --sim srf --loads 1,fast", "not 'fast'"),
        ("throughput --sim srf --loads 0,5", "from 0.01 to 20"),
        ("throughput --sim srf --schemes rc4", "takes some of plain"),
        ("throughput --sim srf --seconds 3600 --baud 921600", "lower --seconds"),
        ("replay absent.tlog --sim srf", "cannot read absent.tlog"),
        (f"replay {__file__} --sim srf", "is not a telemetry log"),
        (f"tune --sim srf --out {__file__}", "cannot make the folder"),
        ("live --config absent.toml", "no gateway is running"),
    ],
)
def test_a_mistake_gets_one_line_and_leaves_nothing_behind(bench, tmp_path, arguments, words):
    assert words in bench.refuses(*arguments.split())
    assert not list(tmp_path.iterdir())


def test_a_forked_worker_leaves_ctrl_c_to_its_parent_and_can_be_ended():
    script = """if True:
        from signal import *
        from mavsec.system.interrupts import stopping_like_ctrl_c
        from rfbench.testbed.workers import in_workers
        with stopping_like_ctrl_c():
            print(*(handler.name for _, handler in in_workers(getsignal, (SIGINT, SIGHUP, SIGTERM), 1)))
    """
    assert subprocess.check_output([sys.executable, "-c", script]).split() == [b"SIG_IGN", b"SIG_IGN", b"SIG_DFL"]


@pytest.mark.parametrize("stop", [signal.SIGINT, signal.SIGTERM])
@pytest.mark.usefixtures("ctrl_c")
def test_an_interrupted_run_keeps_its_results(tmp_path, stop):
    command = [sys.executable, "-m", "rfbench", "throughput", "--sim", "srf", "--repeats", "100", "--out", tmp_path]
    with subprocess.Popen(command, stdout=subprocess.PIPE, stderr=subprocess.PIPE, text=True) as run:
        while run.poll() is None and not (tmp_path / "results.json").exists():
            time.sleep(0.05)
        run.send_signal(stop)
        out, errors = run.communicate()
    assert run.returncode in (1, 130)
    assert "results so far" in out
    assert "Traceback" not in errors
    results = load(tmp_path)
    assert results["load"].rows
    assert not results.complete
    assert "was stopped" in Page(tmp_path / "report.html").text
    assert (tmp_path / "results.csv").read_text().count("\n") > 1


def test_a_replay_shows_its_progress_on_a_terminal(tmp_path, write_log):
    command = [sys.executable, "-m", "rfbench", "replay", write_log(traffic(3)), "--sim", "srf", "--out", tmp_path]
    environment = os.environ | {"FORCE_COLOR": "1", "TERM": "xterm"}  # which makes a pipe count as one
    shown = subprocess.run(command, capture_output=True, encoding="utf-8", env=environment, check=True).stderr
    assert {("reading", "100"), ("replay", "25"), ("replay", "75")} <= {
        *re.findall(r"(reading|replay) .*?(\d+)%", shown)
    }
