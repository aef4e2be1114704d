"""What a vehicle's gateway says of itself. The ground checks all of it, since a vehicle may have been captured."""

from typing import Annotated, Literal

from pydantic import AfterValidator, BaseModel, ConfigDict, Field

from mavsec.management.exchange import peers_words

Line = Annotated[str, AfterValidator(lambda text: peers_words(text).replace("\n", " "))]


class Checked(BaseModel):
    """Later versions may add fields."""

    model_config = ConfigDict(allow_inf_nan=False)


class FarFinding(Checked):
    code: Line
    subject: Line
    cause: Line
    cure: Line
    level: Literal["fault", "warning"]


class FarPort(Checked):
    name: Line
    kind: Literal["radio", "endpoint"]
    state: Line = Field(description="Of a radio's link, or of the device or socket.")
    rate_in: int = Field(description="Bytes a second towards that gateway.")
    rate_out: int


class FarEvent(Checked):
    age: int
    level: Literal["info", "warning", "error"]
    text: Line


class FarBoard(Checked):
    starts: int
    crashes: int = Field(description="Those of the starts that its watchdog caused.")
    load: int = Field(description="Percent of the last second.")
    overruns: int = Field(description="How often it has lost received bytes since it started.")

    def __str__(self) -> str:
        return f"{self.load}% busy; starts: {self.starts}, by its watchdog: {self.crashes}; overruns: {self.overruns}"


class FarStatus(Checked):
    name: Line
    version: Line
    uptime: int
    epoch: int
    serial: int = Field(description="The fleet's last change that it has.")
    armed: bool
    temperature: float | None = Field(description="Of the processor, in degrees Celsius. Null without a sensor.")
    undervoltage: Literal["now", "earlier", "no"] | None = Field(description="Since its start. Null without a sensor.")
    on_trial: bool
    ports: list[FarPort]
    findings: list[FarFinding]
    events: list[FarEvent] = Field(description="The last lines of its log, oldest first.")
    board: FarBoard | None = Field(default=None, description="Null unless it is a microcontroller board.")


class FarLog(Checked):
    name: str = Field(pattern=r"^[0-9]{6,20}-[0-9]{8}-[0-9]{6}(-system[0-9]{1,3})?\.tlog(\.sealed)?$")
    size: int = Field(ge=0)


class FarLogs(Checked):
    logs: list[FarLog]


class FarSettings(Checked):
    revision: Line
    text: str
