import codecs
import socket
from concurrent.futures import ThreadPoolExecutor

import pytest

from mavsec.config import load_config
from mavsec.web import access
from rfbench.demo import Host, free_port
from rfbench.vehicle import Vehicle
from tests.gateway.web.support import PASSWORD, Visitor, answers, free_address, gateway, process, served, until, upload

TEXT = '# Mine\n[[endpoint]]\nurl = "udpin:127.0.0.1:14550"  # the laptop\n'
GCM = "aes-256-gcm"


def use_gcm(settings):
    settings["radio"][0]["cipher"] = GCM


def test_a_file_from_notepad_keeps_its_comments_and_its_line_ends(page, config):
    config.write_bytes(codecs.BOM_UTF8 + TEXT.replace("\n", "\r\n").encode())
    plan = page.change(lambda settings: settings["endpoint"][0].update(name="B\u00fcro"))
    assert config.read_bytes() == codecs.BOM_UTF8 + f'{TEXT}name = "B\u00fcro"\n'.replace("\n", "\r\n").encode()
    assert plan["trial"] is None and "not running" in plan["notes"][-1]
    assert page.ok("GET", "/api/config")["revision"] == plan["revision"]


def test_a_table_of_comments_keeps_its_heading(page, config):
    config.write_text(text := TEXT + '[tlog]\n# folder = "logs"\n')
    page.change(lambda settings: settings.update(radio=[], routing={}))
    assert config.read_text() == text


def test_each_mistake_names_its_field_and_nothing_is_saved(page, config):
    config.write_text(TEXT)

    def edit(settings):
        settings["radio"] = [{"device": "/dev/null", "model": "srf", "baud": "fast", "cipher": "rc4"}]
        settings["endpoint"][0]["outgoing"] = {"block_messages": ["ATITUDE"]}

    problems = {each["field"]: each["message"] for each in page.change(edit, "refused")["problems"]}
    assert set(problems) == {"radio.0.baud", "radio.0.cipher", "endpoint.0.outgoing.block_messages.0"}
    assert "did you mean ATTITUDE" in problems["endpoint.0.outgoing.block_messages.0"]
    assert config.read_text() == TEXT


def test_a_radio_too_slow_for_a_command_is_refused(page, config):
    config.write_text(TEXT)
    radio = {"device": "/dev/null", "model": "sik", "air_rate": 4000}
    (problem,) = page.change(lambda settings: settings.update(radio=[radio]), "refused")["problems"]
    assert problem["field"] == "radio.0.air_rate" and "carries no command" in problem["message"]


def test_a_broken_file_can_be_seen_and_mended_as_text(page, config):
    config.write_text(TEXT + "renumber = maybe\n")
    current = page.ok("GET", "/api/config")
    assert (current["settings"], current["problems"][0]["line"]) == (None, 4)
    assert {page.get(path).status_code for path in ("/", "/setup", "/settings", "/keys", "/tools", "/system")} == {200}
    assert page.refused("PUT", "/api/config", revision=current["revision"], settings={})["code"] == "conflict"
    page.ok("PUT", "/api/config", revision=current["revision"], text=TEXT)
    assert config.read_text() == TEXT


def test_of_several_saves_at_once_one_wins_and_the_others_hear_of_it(page, config):
    revision = page.ok("GET", "/api/config")["revision"]

    def save(number):
        return page.put("/api/config", json={"revision": revision, "text": f"# {number}\n"})

    with ThreadPoolExecutor(6) as pool:
        codes = [response.json().get("code") for response in pool.map(save, range(6))]
    assert codes.count("conflict") == 5
    assert config.read_text() == f"# {codes.index(None)}\n"


def test_a_full_disk_loses_nothing(page, config, monkeypatch):
    def full(descriptor):
        raise OSError(28, "No space left on device")

    config.write_text(TEXT)
    monkeypatch.setattr("os.fsync", full)
    assert "no space" in page.change(lambda settings: settings.clear(), "refused")["message"]
    assert config.read_text() == TEXT


def test_a_harmless_change_applies_at_once_even_while_armed(armed, rig):
    url = f"udpin:127.0.0.1:{free_port()}"
    plan = armed.change(lambda settings: settings["endpoint"].append({"url": url}))
    assert (plan["trial"], plan["changes"]) == (None, [f"endpoint {url} is added"])
    assert rig.ground.status()["endpoints"][1]["url"] == url


def test_a_change_that_cuts_the_link_rolls_back_unless_confirmed(live, rig):
    before = rig.ground.config.read_bytes()
    assert live.change(use_gcm)["trial"] == 90
    assert rig.ground.status()["radios"][0]["link"]["cipher"] == GCM
    assert live.change(lambda settings: settings.pop("endpoint"), "refused")["code"] == "on_trial"
    live.site.settings.trial.deadline = 0
    until(lambda: rig.ground.config.read_bytes() == before)
    until(lambda: (link := rig.ground.status()["radios"][0]["link"])["state"] == "up" and link["cipher"] != GCM)
    assert live.refused("POST", "/api/config/confirm")["code"] == "no_trial"
    assert "was rolled back" in live.get("/").text

    live.change(use_gcm)
    live.ok("POST", "/api/config/confirm")
    live.site.settings.trial.deadline = 0
    live.site.settings.expire()
    assert load_config(rig.ground.config).radio[0].cipher == GCM
    assert "was rolled back" not in live.get("/").text


def test_a_trial_outlives_the_page_and_never_overwrites_a_later_edit(rig):
    config = rig.ground.config
    before = config.read_bytes()
    with served(config) as page:
        page.change(use_gcm)
    with served(config) as page:
        assert page.ok("GET", "/api/config")["trial"] > 0
        page.ok("POST", "/api/config/rollback")
        assert config.read_bytes() == before
        page.change(use_gcm)
        config.write_text(edited := config.read_text() + "# by hand\n")
        page.site.settings.trial.deadline = 0
        page.site.settings.expire()
        assert config.read_text() == edited


def test_while_armed_a_cut_needs_forcing_and_still_rolls_back(armed, rig):
    before = rig.ground.config.read_bytes()
    assert armed.change(use_gcm, "refused")["code"] == "armed"
    assert rig.ground.config.read_bytes() == before
    assert armed.change(use_gcm, force=True)["trial"]
    armed.site.settings.trial.deadline = 0
    until(lambda: rig.ground.config.read_bytes() == before)
    rig.wait_until_up()


def test_a_forgotten_trial_does_not_cut_a_link_in_flight(live, rig):
    live.change(lambda settings: settings["radio"][0].update(compression=False))
    rig.wait_until_up()
    with Host(Vehicle(rate=200), rig.air.address):
        until(lambda: live.status()["armed"] and live.link()["state"] == "up")
        live.site.settings.trial.deadline = 0
        live.site.settings.expire()
        assert not load_config(rig.ground.config).radio[0].compression
        assert "as soon as that cuts no armed" in live.get("/live").text
    with Host(Vehicle(rate=200, flying=False), rig.air.address):
        until(lambda: load_config(rig.ground.config).radio[0].compression)


def test_settings_that_the_running_gateway_cannot_load_are_refused(live, rig):
    before = rig.ground.config.read_bytes()
    assert "no keys" in live.change(lambda settings: settings["node"].update(state="nowhere"), "refused")["message"]
    assert rig.ground.config.read_bytes() == before


@pytest.mark.parametrize("supervised", [True, False], ids=["under the gateway", "as a service"])
def test_moving_the_page(config, supervised):
    first, second = free_address(), free_address()
    config.write_text(f'[web]\nenabled = {str(supervised).lower()}\nlisten = "{first}"\n')
    access.set_password(access.default_folder(config), PASSWORD)

    def visit(address):
        until(lambda: answers(f"http://{address}"))
        return Visitor(f"http://{address}").log_in()

    with gateway(config) if supervised else process("mavsec.web", "--config", config) as child:
        page = visit(first)
        flip = page.change(lambda settings: settings["web"].update(enabled=not supervised), "refused")
        assert flip["problems"][0]["field"] == "web.enabled"

        with socket.create_server(("127.0.0.1", 0)) as taken:
            page.change(lambda settings: settings["web"].update(listen=f"127.0.0.1:{taken.getsockname()[1]}"))
            until(lambda: load_config(config).web.listen == first)
        page = visit(first)
        assert "already in use" in page.get("/").text

        assert page.change(lambda settings: settings["web"].update(listen=second))["listen"] == second
        visit(second).ok("POST", "/api/config/confirm")
        assert not answers(f"http://{first}")
        child.kill() if supervised else child.terminate()
        until(lambda: not answers(f"http://{second}"))
        assert child.wait(60) == (-9 if supervised else 0)


def test_import_router_converts_and_names_the_users_file(page):
    conf = b"[General]\r\nTcpServerPort=0\r\n[UdpEndpoint a]\r\nMode=Normal\r\nAddress=127.0.0.1\r\nPort=14550\r\n"
    assert "udpout:127.0.0.1:14550" in page.ok("POST", "/api/config/import-router", file=upload(conf))["text"]
    message = page.refused("POST", "/api/config/import-router", file=upload(b"nonsense", "my.conf"))["message"]
    assert message.startswith("my.conf")
