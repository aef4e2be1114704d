import pytest

from mavsec.daemon.radio_status import RadioStatus
from mavsec.mavlink.reports import Levels
from rfbench.frames import decode


@pytest.mark.parametrize(("make", "steady"), [(3, 51), (12, 50)])
def test_the_report_that_holds_the_rates_lets_ardupilot_list_its_parameters(field, make, steady):
    air = field.vehicle()
    air.autopilot.voice.autopilot = lambda armed: air.autopilot.voice.say("heartbeat", 2, make, 1, 0, 4, 3)
    field.start()
    (endpoint,) = air.gateway.endpoints.values()
    endpoint.send_radio_status(RadioStatus((51, 68), 50, 0, 0, Levels()), None, field.clock.now)
    assert decode(air.autopilot.of("RADIO_STATUS")[-1]).txbuf == steady
