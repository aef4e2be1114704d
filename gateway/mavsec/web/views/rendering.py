"""Templates. All that they are given is escaped."""

from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from mavsec.radios import MODELS, REGIONS
from mavsec.web.refusals import printable
from mavsec.web.views import units, wording

_environment = Environment(
    loader=PackageLoader("mavsec.web"),
    autoescape=True,
    undefined=StrictUndefined,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_FIGURES = (units.rate, units.size, units.duration, units.percent, units.dbm, units.decibels)
_environment.filters |= {each.__name__: each for each in (*_FIGURES, wording.sentence, wording.in_the_page)}
_environment.globals["codes_page"] = "/manual/reference/troubleshooting.md"
_environment.globals["board"] = {
    "radios": [(name, model.title) for name, model in MODELS.items()],
    "regions": [("", "Not set"), *((name, name) for name in REGIONS)],
}
_environment.globals["wording"] = {"places": wording.PLACES, "phrases": list(wording.PHRASES.items())}


def render(template: str, /, **context: Any) -> str:
    return printable(_environment.get_template(template).render(context))
