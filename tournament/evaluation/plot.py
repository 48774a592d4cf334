"""Wrong SINGLEs against decisiveness, as SVG: one panel a sweep, one line a threshold."""

import math
from collections.abc import Iterator
from html import escape

from tournament.evaluation.calibration import Calibration, Point, Sweep

_WIDTH, _HEIGHT = 640, 400
_LEFT, _RIGHT, _TOP, _BOTTOM = 64, 480, 40, 344
_COLOURS = {"strict": "#0072b2", "classic": "#d55e00"}
_DASHES = {"eps": "none", "weight_slack": "6 3", "tau_g": "6 3", "tau_n": "2 3"}
_TICKS = 5


def svg(calibration: Calibration) -> str:
    sweeps = [sweep for sweep in (calibration.synthetic, calibration.recorded) if sweep]
    height = _HEIGHT * len(sweeps)
    lines = [
        f'<svg xmlns="http://www.w3.org/2000/svg" viewBox="0 0 {_WIDTH} {height}" width="{_WIDTH}" '
        'font-family="sans-serif" font-size="12">',
        "<title>Wrong SINGLEs against decisiveness</title>",
        f'<rect width="{_WIDTH}" height="{height}" fill="white"/>',
    ]
    for number, sweep in enumerate(sweeps):
        lines += [f'<g transform="translate(0 {number * _HEIGHT})">', *_panel(sweep), "</g>"]
    return "\n".join([*lines, "</svg>\n"])


def _panel(sweep: Sweep) -> Iterator[str]:
    x_step = _step(max(point.decisive.share for point in sweep.points))
    y_step = _step(max(point.wrong.share for point in sweep.points))

    def at(point: Point) -> tuple[int, int]:
        across, up = point.decisive.share / x_step / _TICKS, point.wrong.share / y_step / _TICKS
        return round(_LEFT + across * (_RIGHT - _LEFT)), round(_BOTTOM - up * (_BOTTOM - _TOP))

    yield _text(_LEFT, 22, f"{sweep.name}: {sweep.points[0].decisive.of:,} scorecards", "start")
    yield from _axes(x_step, y_step)
    curves: dict[tuple[str, str], list[Point]] = {}
    for point in sweep.points:
        if point.knob:
            start = [sweep.default(point.policy)]
            curves.setdefault((point.policy, point.knob), start).append(point)
    for row, ((policy, knob), points) in enumerate(curves.items()):
        pen = f'stroke="{_COLOURS[policy]}" stroke-dasharray="{_DASHES[knob]}" fill="none"'
        route = " ".join(f"{x},{y}" for x, y in sorted(map(at, points)))
        yield f'<polyline points="{route}" {pen}/>'
        yield f'<path d="M{_RIGHT + 14} {_TOP + 4 + 20 * row}h24" {pen}/>'
        yield _text(_RIGHT + 44, _TOP + 8 + 20 * row, f"{policy} {knob}", "start")
    yield _text(_RIGHT + 14, _TOP + 8 + 20 * len(curves), "large dots: defaults", "start")
    for point in sweep.points:
        (x, y), radius = at(point), 2.5 if point.knob else 6
        label = f"{point.knob} = {point.value:g}" if point.knob else "defaults"
        yield (
            f'<circle cx="{x}" cy="{y}" r="{radius}" fill="{_COLOURS[point.policy]}">'
            f"<title>{point.policy}, {label}</title></circle>"
        )


def _axes(x_step: float, y_step: float) -> Iterator[str]:
    for tick in range(_TICKS + 1):
        x = _LEFT + tick * (_RIGHT - _LEFT) // _TICKS
        y = _BOTTOM - tick * (_BOTTOM - _TOP) // _TICKS
        yield f'<path d="M{x} {_TOP}V{_BOTTOM}M{_LEFT} {y}H{_RIGHT}" stroke="#ddd"/>'
        yield _text(x, _BOTTOM + 18, f"{tick * x_step * 100:g}%", "middle")
        yield _text(_LEFT - 6, y + 4, f"{tick * y_step * 100:g}%", "end")
    yield _text((_LEFT + _RIGHT) // 2, _BOTTOM + 40, "scorecards that end in SINGLE", "middle")
    label = _text(-(_TOP + _BOTTOM) // 2, 18, "SINGLEs that are wrong", "middle")
    yield f'<g transform="rotate(-90)">{label}</g>'


def _step(largest: float) -> float:
    """The least whole percentage for a tick with which the axis holds `largest`."""
    return max(1, math.ceil(100 * largest / _TICKS)) / 100


def _text(x: int, y: int, words: str, anchor: str) -> str:
    return f'<text x="{x}" y="{y}" text-anchor="{anchor}">{escape(words)}</text>'
