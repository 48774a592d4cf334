"""Wrong SINGLEs against decisiveness, as SVG: one panel a sweep, one line a threshold."""

import math
from importlib.resources import files

from jinja2 import Template

from tournament.evaluation.calibration import Calibration, Point, Sweep

_TICKS = 5


def svg(calibration: Calibration) -> str:
    source = files("tournament.evaluation").joinpath("templates/plot.svg").read_text("utf-8")
    template: Template = Template(source, autoescape=True, trim_blocks=True, lstrip_blocks=True)
    sweeps = [sweep for sweep in (calibration.synthetic, calibration.recorded) if sweep]
    return template.render(sweeps=sweeps, ticks=_TICKS, step=_step, curves=_curves) + "\n"


def _curves(sweep: Sweep) -> dict[tuple[str, str], list[Point]]:
    """By policy and threshold. Each goes through the policy's defaults, and runs left to right."""
    curves: dict[tuple[str, str], list[Point]] = {}
    for point in sweep.points:
        if point.knob:
            start = [sweep.default(point.policy)]
            curves.setdefault((point.policy, point.knob), start).append(point)
    for points in curves.values():
        points.sort(key=lambda point: (point.decisive.share, -point.wrong.share))
    return curves


def _step(largest: float) -> float:
    """The least whole percentage for a tick with which the axis holds `largest`."""
    return max(1, math.ceil(100 * largest / _TICKS)) / 100
