"""How often simulated samples fool the real sampler, scorer and gate.

    python -m tests.bench.simulated_noise [--runs 1000] [--rivals 2 3 5 20] [--shapes NAME ...]

Equals must get a SINGLE in at most 1% of runs, and a given one must be off the shortlist in at
most 5%. One that is 1.5 times as fast as all the others must win in at least 95%.
"""

import argparse
import asyncio
import math
import random
from collections import Counter

from forge.criteria import Check, Criterion
from forge.measuring.sampling import take_samples
from forge.measuring.scores import score_samples
from gate import Scorecard, Thresholds, judge
from sandbox import File, Outcome, Script


def quiet(rng):
    return lambda size: size * rng.lognormvariate(0, 0.05)


def two_valued(rng, fast=0.5, factor=3, jitter=0.01):
    return lambda size: (
        size * (1 if rng.random() < fast else factor) * rng.lognormvariate(0, jitter)
    )


def skewed(rng):
    return lambda size: size * (0.5 + 0.5 * rng.lognormvariate(0, 1))


def spikes(rng, disturbed=0.4):
    """Some samples wait for up to three times their own length."""
    own = quiet(rng)
    return lambda size: own(size) + (rng.uniform(0, 0.06) if rng.random() < disturbed else 0)


def bursts(rng):
    """The machine's load changes now and then, and slows whoever runs meanwhile."""
    own, load = quiet(rng), 1

    def sample(size):
        nonlocal load
        if rng.random() < 0.2:
            load = rng.choice([1, 1, 2, 3])
        return own(size) * load

    return sample


SHAPES = {
    "quiet": ("time", quiet),
    "two-valued": ("time", two_valued),
    "seldom-fast": ("time", lambda rng: two_valued(rng, fast=0.3, factor=10)),
    "skewed": ("time", skewed),
    "spikes": ("time", spikes),
    "mostly-spikes": ("time", lambda rng: spikes(rng, disturbed=0.8)),
    "bursts": ("time", bursts),
    "two-exact-values": ("value", lambda rng: two_valued(rng, factor=2, jitter=0)),
}


def measured(measure="time", required=False, **check):
    test = Script(source=File.of(""))
    return Criterion(
        id="c", claim="", required=required, check=Check(test=test, measure=measure, **check)
    )


def sample(criterion, names, draw, **options):
    """`draw(name)` gives a value or a whole outcome."""

    async def take(order):
        drawn = map(draw, order)
        return [x if isinstance(x, Outcome) else Outcome(kind="passed", value=x) for x in drawn]

    return asyncio.run(take_samples(criterion, names, take, eps=Thresholds().eps, **options))


def rule(criterion, samples):
    scored = score_samples(criterion, samples, samples.keys())
    return judge(
        Scorecard(
            criteria=[{"id": "c", "measure": criterion.check.measure}],
            candidates=[{"id": name, "scores": {"c": cell}} for name, (cell, _) in scored.items()],
        )
    )


def simulate(shape, rivals, factor, runs):
    """Counts over `runs`, in which all but the first candidate take `factor` times as long."""
    measure, noise = SHAPES[shape]
    criterion, names, counts = measured(measure), [f"c{n}" for n in range(rivals)], Counter()
    for run in range(runs):
        draw = noise(random.Random(f"{shape} {rivals} {factor} {run}"))
        samples = sample(criterion, names, lambda a, draw=draw: draw(0.02 * factor ** (a != "c0")))
        ruling = rule(criterion, samples)
        counts["single"] += ruling.mode == "SINGLE"
        counts["found"] += ruling.winner == "c0"
        counts["dropped"] += "c0" not in ruling.shortlist
        counts["samples"] += sum(map(len, samples.values()))
    return counts


def main():
    parser = argparse.ArgumentParser(description=__doc__.splitlines()[0])
    parser.add_argument("--runs", type=int, default=1000, help="for two rivals; fewer for more")
    parser.add_argument("--rivals", type=int, nargs="+", default=[2, 3, 5, 20])
    parser.add_argument("--shapes", nargs="+", choices=SHAPES, default=list(SHAPES))
    arguments = parser.parse_args()
    print(
        "| Noise | Rivals | Runs | Equals: SINGLE | One dropped | Samples | 1.5x found | Samples |"
    )
    print("|---" * 8 + "|")
    for shape in arguments.shapes:
        for rivals in arguments.rivals:
            runs = math.ceil(2 * arguments.runs / rivals)
            equal, apart = (simulate(shape, rivals, factor, runs) for factor in (1, 1.5))
            print(
                f"| {shape} | {rivals} | {runs} | {equal['single'] / runs:.1%} "
                f"| {equal['dropped'] / runs:.1%} | {equal['samples'] / runs / rivals:.0f} "
                f"| {apart['found'] / runs:.1%} | {apart['samples'] / runs / rivals:.0f} |",
                flush=True,
            )


if __name__ == "__main__":
    main()
