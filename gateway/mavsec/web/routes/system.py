"""The appliance's name, Wi-Fi and power, through its privileged helper."""

from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import Field

from mavsec.appliance import system
from mavsec.errors import MavsecError
from mavsec.operations.running import connected, require_disarmed
from mavsec.web.refusals import Refusal, invalid
from mavsec.web.routes.common import Body, Forceable, Outcome, Short, SiteOf
from mavsec.web.site import Site

router = APIRouter(prefix="/api/system", tags=["appliance"])

_WIFI_DANGER = "a ground station on Wi-Fi would lose its link"


class Name(Forceable):
    name: Short


class Wifi(Forceable):
    mode: Literal["off", "client", "ap"]
    ssid: Short = ""
    password: Short | None = Field(default=None, description="Omitted: the same network keeps its password.")
    country: Short = ""


@router.get("")
def read_system() -> dict[str, Any]:
    """The name, the Wi-Fi settings without their password, the addresses, and what is wrong with the card."""
    with _helper():
        return dict(system.state())


@router.put("/name")
def set_name(body: Name, site: SiteOf) -> Outcome:
    _require_disarmed(site, "a ground station that uses the old name would lose its link", body)
    with _helper(body):
        system.set_name(body.name)
        return Outcome(message=f"This device is now {system.state()['name']}.local. Its addresses stay the same.")


@router.put("/wifi")
def set_wifi(body: Wifi, site: SiteOf) -> Outcome:
    """The helper goes back to the old settings unless they are confirmed."""
    _require_disarmed(site, _WIFI_DANGER, body)
    with _helper(body):
        system.set_wifi(body.mode, body.ssid, body.password or None, body.country)
    site.device.wifi_kept = False
    site.device.state(fresh=True)
    where = " The access point's page is at https://10.42.0.1." if body.mode == "ap" else ""
    return Outcome(message=f"Wi-Fi is changing. Open this page again and keep the change, or it is undone.{where}")


@router.post("/wifi/confirm")
def confirm_wifi(site: SiteOf) -> Outcome:
    with _helper():
        system.confirm()
    site.device.wifi_kept = True
    return Outcome(message="The Wi-Fi settings are kept.")


@router.post("/wifi/rollback")
def undo_wifi(body: Forceable, site: SiteOf) -> Outcome:
    _require_disarmed(site, _WIFI_DANGER, body)
    with _helper():
        system.rollback()
    return Outcome(message="The new Wi-Fi settings are undone.")


@router.post("/power/{action}")
def power(action: Literal["restart-gateway", "reboot", "shutdown"], body: Forceable, site: SiteOf) -> Outcome:
    _require_disarmed(site, "this cuts its link", body)
    call, message = {
        "restart-gateway": (system.restart_gateway, "The gateway was told to restart."),
        "reboot": (system.reboot, "The device was told to reboot, after which the page comes back by itself."),
        "shutdown": (system.shutdown, "Shutting down. Wait until the green light stays off before you cut the power."),
    }[action]
    with _helper():
        call()
    return Outcome(message=message)


def _require_disarmed(site: Site, danger: str, body: Forceable) -> None:
    with connected(site.file.path) as gateway:
        require_disarmed(gateway, danger, body.force)


@contextmanager
def _helper(body: Body | None = None) -> Iterator[None]:
    if not system.available():
        raise Refusal("not_appliance", "this is no mavsec appliance, so use this computer's own settings")
    try:
        yield
    except MavsecError as error:
        field, _, message = str(error).partition(": ")
        if body and field in type(body).model_fields:
            raise invalid(field, message) from error
        raise
