"""Looks at the gateway at each step, and does what stands between it and a link."""

import webbrowser
from contextlib import suppress
from dataclasses import dataclass, field

from mavsec.control import Client, NotRunningError, Report
from mavsec.control.client import NotAnsweringError
from mavsec.errors import MavsecError
from mavsec.ground import settings
from mavsec.ground.child import Child
from mavsec.ground.finder import Finder
from mavsec.ground.page import Page
from mavsec.operations.config_file import ConfigFile
from mavsec.operations.node_keys import NodeKeys
from mavsec.radios.setup.scan import Sighting
from mavsec.system import ports

_ANSWER_PATIENCE = 2.0
_HUNG = 5
"""Questions in a row without an answer, after which the gateway is started again."""


@dataclass
class Scene:
    """All that the window shows."""

    page: str | None
    """Only while it answers."""
    page_off: bool = False
    wizard: bool = False
    """The pilot has yet to finish it."""
    report: Report | None = None
    ports: dict[str, Sighting | None] | None = None
    """While a radio is looked for."""
    trouble: list[str] = field(default_factory=list)


class Routine:
    def __init__(self, file: ConfigFile, device: str | None, browser: bool) -> None:
        """Starts a gateway, unless one runs with this file already. `device` is the only port to use."""
        self._file, self._device, self._browser = file, device, browser
        self._wizard = NodeKeys.of(file).node() is None and not file.read().config.radio
        self._unanswered = 0
        self._finder = Finder(device)
        self._child: Child | None = None
        self._page = Page(file)

    def close(self) -> None:
        self._finder.close()
        with suppress(MavsecError):
            self._page.close()
        if self._child:
            self._child.close()

    def step(self) -> Scene:
        """Never raises, since the end of this process is the end of the link."""
        scene = Scene(None)
        try:
            self._ask_gateway(scene)
            # The wizard searches the ports itself, and would refuse to save over a file that had changed under it.
            self._wizard = scene.wizard = self._wizard and not self._file.read().config.radio
            self._show_page(scene)
            if scene.report and not self._wizard:
                self._find_radio(scene, scene.report)
        except MavsecError as error:
            scene.trouble.append(str(error))
        except Exception as error:
            scene.trouble.append(f"a fault in mavsec; please report it: {error!r}")
        return scene

    def _ask_gateway(self, scene: Scene) -> None:
        try:
            with Client(self._file.path, _ANSWER_PATIENCE) as gateway:
                scene.report, self._unanswered = gateway.status(), 0
        except NotAnsweringError:
            scene.trouble.append("the gateway does not answer")
            self._unanswered += 1
            if self._child and self._unanswered % _HUNG == 0:
                self._child.restart()
        except NotRunningError:
            path = self._file.path
            self._child = self._child or Child(["mavsec", "run", "--config", str(path)], path.with_suffix(".log"))
            if self._child.last_words:
                scene.trouble.append(f"the gateway stopped, and starts again: {self._child.last_words}")

    def _find_radio(self, scene: Scene, report: Report) -> None:
        """A radio in another USB socket has another name. Several radios are the pilot's to keep apart."""
        config = self._file.read().config
        if len(config.radio) > 1 or not self._lacks_radio(report):
            return self._finder.rest()
        used = [radio.device for radio in config.radio] + [endpoint.address().host for endpoint in config.endpoint]
        used += [str(device) for device in (config.node.coprocessor, config.accelerator.device) if device]
        scene.ports = self._finder.look(used)
        found = [sighting.radio for sighting in scene.ports.values() if sighting and sighting.radio]
        found = [radio for radio in found if all(radio.model == known.model for known in config.radio)]
        if len(found) == 1:
            settings.use_radio(self._file, found[0])
            self._finder.rest()
        elif found:
            scene.trouble.append("several radios are plugged in; unplug the others, or name one with --device")

    def _lacks_radio(self, report: Report) -> bool:
        for radio in report["radios"]:
            absent = radio["problem"] is not None and radio["problem"]["cause"] == "absent"
            return absent or (
                self._device is not None and ports.identity(self._device) != ports.identity(radio["device"])
            )
        return True

    def _show_page(self, scene: Scene) -> None:
        """The wizard opens in a browser, once."""
        self._page.follow(own_gateway=self._child is not None)
        scene.page = self._page.link("/setup" if self._wizard else "/")
        scene.page_off = not self._file.read().config.web.enabled
        if self._page.last_words:
            scene.trouble.append(f"the page stopped, and starts again: {self._page.last_words}")
        if self._wizard and self._browser and scene.page:
            self._browser = False
            webbrowser.open(scene.page)
