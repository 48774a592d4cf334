"""A draft constitution for a person to ratify, and the words in which they answer."""

import shlex
from collections.abc import Iterable, Iterator
from textwrap import indent

from forge.criteria import Criterion
from forge.measures import show
from sandbox.jobs import Script
from tournament.common.safe_text import plain
from tournament.domain.constitution import Draft
from tournament.errors import InputError

PROMPT = "Type `accept`, or changes such as `veto ID` and `ID=0.5` on one line, or `later`: "


def describe(draft: Draft) -> str:
    """The checks' code comes first, so that the summary is what stays on the screen."""
    constitution = draft.constitution
    lines = [f"Interface\n{indent(constitution.interface or 'none', '    ')}"]
    for one in constitution.criteria:
        if one.check:
            test = one.check.test
            code = test.source.text if isinstance(test, Script) else test.command
            lines.append(f"\nThe check of {one.id}\n{indent(code.rstrip(), '    ')}")
    lines.append(f"\nDraft constitution for: {constitution.question}\n")
    for one in constitution.criteria:
        lines += _criterion(one, draft)
    for motion in draft.assembly.motions:
        if not motion.carried:
            support = f"{len(motion.supporters)} of {draft.assembly.electors} electors"
            lines.append(f"excluded: {motion.id} ({support}): {motion.claim}")
    lines += [f"assumed: {line}" for line in draft.assumptions]
    return plain("\n".join([*lines, *draft.notes]))


def _criterion(one: Criterion, draft: Draft) -> Iterator[str]:
    facts = ["required" if one.required else f"weight {one.weight:.3g}", one.kind]
    if (check := one.check) and check.measure:
        bar = (
            f", good enough at {show(check.good_enough, check.measure)}"
            if check.good_enough
            else ""
        )
        facts.append(f"measures {check.measure}{bar}")
    facts += ["simulated"] if check and check.simulated else []
    yield f"{one.id} ({', '.join(facts)})\n    {one.claim}"
    if admission := draft.admissions.get(one.id):
        yield f"    {admission.reason}"


def parse_weights(pairs: Iterable[str]) -> dict[str, float]:
    weights = {}
    for pair in pairs:
        name, _, number = pair.rpartition("=")
        try:
            weights[name] = float(number if name else "")
        except ValueError:
            raise InputError(
                f"{pair!r} is not a weight. Write ID=NUMBER, as in fast=0.5."
            ) from None
    return weights


def parse_answer(line: str) -> tuple[list[str], dict[str, float]]:
    try:
        words = iter(shlex.split(line))
    except ValueError as error:
        raise InputError(f"{error}. Type it again.") from None
    veto, pairs = [], []
    for word in words:
        if word == "veto":
            veto.append(next(words, ""))
        elif word != "accept":
            pairs.append(word)
    return veto, parse_weights(pairs)
