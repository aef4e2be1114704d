"""What a gateway does as an autopilot's companion: RTK corrections, and the autopilot's own log."""

from typing import TYPE_CHECKING

from mavsec.control.companion import AutopilotLogReport
from mavsec.daemon.setup import Setup
from mavsec.mavlink import Frame
from mavsec.mavlink.definitions import HEARTBEAT
from mavsec.mavlink.signing import Signer
from mavsec.routing import Router
from mavsec.rtk.corrections import Corrections
from mavsec.system.threads import in_thread
from mavsec.tlog.folder import Folder

if TYPE_CHECKING:
    from mavsec.autopilot_log.recorder import Recorder


class Companion:
    def __init__(self, router: Router) -> None:
        self._router, self._signer = router, Signer()
        self.corrections = Corrections(router, self._signer)
        self._recorder: Recorder | None = None
        router.listeners |= dict.fromkeys(Corrections.MESSAGES, self.corrections.hear)
        router.listeners[HEARTBEAT] = self._hear_heartbeat

    def start(self, setup: Setup, folder: Folder | None) -> None:
        """Starts whatever the setup names and is not running. `folder` is the telemetry logs'."""
        config, key = setup.config, setup.secrets.signing_key
        self._signer.key = bytes.fromhex(key) if key else None
        self.corrections.start(config.rtk, setup.rtk_password)
        if folder and config.tlog.autopilot and not self._recorder:
            from mavsec.autopilot_log.recorder import Recorder

            self._recorder = Recorder(self._router, self._signer, folder, config.tlog.autopilot == "always")

    async def stop_what_differs(self, old: Setup, new: Setup) -> None:
        if (old.config.rtk, old.rtk_password) != (new.config.rtk, new.rtk_password):
            await self.corrections.stop()
        if (old.config.tlog, old.recipient) != (new.config.tlog, new.recipient):
            await self._stop_recorder()

    async def stop(self) -> None:
        """Call it while the endpoints are open, so that the autopilot is told."""
        await self.corrections.stop()
        await self._stop_recorder()

    def tick(self, now: float) -> None:
        self.corrections.tick(now)
        if self._recorder:
            self._recorder.tick(now)

    def log_report(self, now: float) -> AutopilotLogReport | None:
        return self._recorder.report(now) if self._recorder else None

    def _hear_heartbeat(self, frame: Frame, now: float) -> None:
        if (frame.system, frame.component) in self._router.vehicles.known:
            self._signer.hear(frame)

    async def _stop_recorder(self) -> None:
        recorder, self._recorder = self._recorder, None
        if recorder and (recording := recorder.stop()):
            await in_thread(recording.wait)
