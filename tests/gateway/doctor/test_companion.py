import pytest

from mavsec.doctor import companion

MSM4 = {"1005": 2.5, "1074": 170.0, "1084": 130.0, "1094": 150.0, "1124": 190.0, "1230": 1.0}


def found(source=None, rover=None, log=None, endpoint=None, autopilot="ARDUPILOTMEGA"):
    status = {"vehicles": [{"system": 1, "age": 0.5, "via": "wire", "autopilot": autopilot}], "endpoints": []}
    well = {"problem": None, "flowing": 100.0, "age": 0.4, "base_age": 3.0, "rates": MSM4, "epochs": 1.0}
    fixed = {"system": 1, "fix": "RTK fixed", "age": 1.2, "arriving": 1.0, "signing": "unsigned"}
    status["rtk"] = {"source": well | (source or {}), "vehicles": [fixed | (rover or {})]}
    status["autopilot_log"] = {"problem": None, "gaps": 0} | (log or {})
    wire = {"name": "wire", "url": "serial:/dev/x:115200", "baud": 115_200, "rate_in": 3000.0}
    status["endpoints"] = [wire | {"seen": [{"kind": "autopilot"}]} | (endpoint or {})]
    findings = list(companion.check(status))
    assert all(finding.level == "warning" for finding in findings)
    return {finding.code: finding for finding in findings}


@pytest.mark.parametrize(
    ("state", "codes"),
    [
        ({}, []),
        ({"source": {"problem": {"cause": "password", "text": "a; b"}}, "rover": {"fix": "3D"}}, ["rtk_login"]),
        ({"source": {"problem": {"cause": "mount", "text": "a; b"}}}, ["rtk_mount"]),
        ({"source": {"problem": {"cause": "silent", "text": "a; b"}}}, ["rtk_silent"]),
        ({"source": {"problem": {"cause": "certificate", "text": "a; b"}}}, ["rtk_source"]),
        ({"source": {"age": None}}, ["rtk_silent"]),
        ({"source": {"base_age": None}}, ["rtk_silent"]),
        ({"source": {"base_age": None, "flowing": 20.0}}, []),
        ({"rover": {"age": 9.0}}, ["rtk_late"]),
        ({"rover": {"age": None}}, ["rtk_late"]),
        ({"rover": {"arriving": 0.6}}, ["rtk_late"]),
        ({"rover": {"fix": "RTK float"}}, ["rtk_fix"]),
        ({"rover": {"signing": "no_key"}}, []),
        ({"log": {"problem": "a; b"}}, ["no_autopilot_log"]),
        ({"log": {"gaps": 2}}, ["log_gaps"]),
        ({"endpoint": {"baud": 921_600}}, ["other_baud"]),
        ({"endpoint": {"rate_in": 10_500.0}}, ["slow_wire"]),
        ({"endpoint": {"rate_in": 5600.0}}, []),
        ({"endpoint": {"rate_in": 5600.0}, "autopilot": "PX4"}, ["slow_wire"]),
        ({"endpoint": {"rate_in": 50_000.0, "baud": None}}, []),
    ],
)
def test_each_state_has_its_finding(state, codes):
    assert list(found(**state)) == codes


def test_a_vehicle_that_signs_and_has_no_fix_is_told_of_the_key():
    assert "signing-key" in found(rover={"fix": "3D", "signing": "no_key"})["rtk_fix"].cure


def test_the_cure_for_too_little_room_names_what_to_switch_off():
    def cure(**source):
        return found(source=source, rover={"arriving": 0.5})["rtk_late"].cure

    rich = cure(rates={"1005": 3.0, "1004": 180.0, "1019": 60.0, "1077": 500.0, "1087": 400.0, "1230": 1.0})
    assert "1074, 1084 in place of 1077, 1087" in rich
    assert "switch off 1004, 1019 (saves 240 B/s)" in rich
    assert "once a second (saves 512 B/s)" in cure(epochs=5.0)
    assert "switch off 1124, which is BeiDou" in cure()
    assert "radio" in cure(rates={"1005": 3.0, "1004": 180.0})
