"""mavsec's messages, for someone who has the page and no terminal: a command becomes a link to its place.

`static/wording.js` does the same for the API's messages, from the same two tables.
"""

from markupsafe import Markup

PLACES = {
    "mavsec check": ("Settings", "/settings"),
    "mavsec doctor": ("the doctor", "/tools#doctor"),
    "mavsec far": ("the air end", "/air"),
    "mavsec far both": ("Change both ends, under Air end", "/air#both"),
    "mavsec far logs": ("its flight logs, under Air end", "/air#air-logs"),
    "mavsec fleet": ("The fleet, under Keys", "/keys#fleet"),
    "mavsec fleet key": ("Make a key for files, under Keys", "/keys#fleet-key"),
    "mavsec fleet peer": ("Choose who links with whom, under Keys", "/keys#fleet-peer"),
    "mavsec fleet revoke": ("Revoke a key, under Keys", "/keys#fleet-revoke"),
    "mavsec mcu": ("Coprocessor, under Keys", "/keys#coprocessor"),
    "mavsec mcu lock": ("Lock the chip, under Keys", "/keys#coprocessor-lock"),
    "mavsec node": ("This gateway, under Keys", "/keys#node"),
    "mavsec node accept": ("Accept the fleet's answer, under Keys", "/keys#node-answer"),
    "mavsec node install": ("Install a bundle, under Keys", "/keys#node-bundle"),
    "mavsec node request": ("Ask to join a fleet, under Keys", "/keys#node-request"),
    "mavsec node update": ("Apply the fleet's update, under Keys", "/keys#node-update"),
    "mavsec pair": ("pairing, under Set-up", "/setup"),
    "mavsec preflight": ("the dashboard", "/"),
    "mavsec radio": ("Read the radio, under Tools", "/tools#radio"),
    "mavsec radio scan": ("Search for a radio, under Set-up", "/setup"),
    "mavsec reload": ("Reload settings and keys, under Tools", "/tools#doctor"),
    "mavsec rtk": ("RTK corrections, under Tools", "/tools#rtk"),
    "mavsec signing-key": ("MAVLink signing, under Tools", "/tools#signing-key"),
    "mavsec status": ("the dashboard", "/"),
    "login": ("the login form", "/login"),
    "settings": ("Settings", "/settings#as-text"),
    "system": ("Power, under System", "/system#power"),
}
"""By a command's first words. The longest that fits counts."""

PHRASES = {
    "run `mavsec doctor` on the vehicle": "look at `mavsec far`",
    "run `mavsec doctor` at": "look at the page of",
    "lent to `mavsec radio`": "being asked for its settings",
    "copy a node's folder there, or make two with": "make them by",
    "mend the settings file": "mend it under `settings`",
    "run `mavsec ": "use `mavsec ",
}
_ON_AN_APPLIANCE = {
    "`mavsec run` or `sudo systemctl start mavsec`": "`system`",
    "`sudo systemctl restart mavsec`, or the way it was started": "`system`",
}


def sentence(message: object, appliance: bool = False) -> Markup:
    """With a capital and a full stop. A path or a setting's name keeps its case."""
    text = _reworded(str(message), PHRASES | (_ON_AN_APPLIANCE if appliance else {}))
    if text.partition(" ")[0].isalpha():
        text = text[0].upper() + text[1:]
    return _linked(text if text.endswith((".", "?")) else f"{text}.")


def in_the_page(text: str) -> Markup:
    return _linked(_reworded(text, PHRASES))


def _reworded(text: str, phrases: dict[str, str]) -> str:
    for old, new in phrases.items():
        text = text.replace(old, new)
    return text


def _linked(text: str) -> Markup:
    parts = text.split("`") if text.count("`") % 2 == 0 else [text]
    return Markup().join(_command(part) if index % 2 else part for index, part in enumerate(parts))


def _command(text: str) -> Markup:
    if fitting := [start for start in PLACES if f"{text} ".startswith(f"{start} ")]:
        return Markup('<a href="{1}">{0}</a>').format(*PLACES[max(fitting, key=len)])
    return Markup('<code class="long">{}</code>').format(text)
