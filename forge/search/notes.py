"""Says how far a search went."""

from collections.abc import Collection, Mapping, Sequence

from forge.search.plan import SearchPlan
from forge.search.trials import Trial, all_raise
from forge.search.varying import size

_MOST_NAMED = 8


def why_unsearched(trials: Sequence[Trial], among: Sequence[str]) -> str | None:
    """For the trials of one function, if they showed nothing of it."""
    done = [one for one in trials if one.shown_by(among)]
    if not done:
        silent = [name for name in among if not any(name in one.outcomes for one in trials)]
        where = f" in {', '.join(silent)}" if silent else ""
        if not all(one.unimported for one in trials):
            return f"no call to it ended{where} within the limits"
        return f"it cannot be imported by itself{where}"
    if all(all_raise(one) and len(one.groups(among)) == 1 for one in done):
        return f"every input {next(iter(done[0].outcomes.values())).splitlines()[0][:120]}"
    return None


def summary(counts: Mapping[str, int], found: bool) -> str:
    total = sum(counts.values())
    inputs = f"{total:,} generated input{'s' * (total != 1)} to {_some(list(counts))}"
    return f"Tried {inputs}." if found else f"No difference found in {inputs}."


def set_aside(trials: Sequence[Trial]) -> str:
    if not trials:
        return ""
    smallest = min((one.text for one in trials), key=size)[:120]
    return (
        f" Outcomes differ on {len(trials):,} that seem invalid or to have several right answers, "
        f"such as {smallest}; those do not count."
    )


def taken_as_sizes(parameters: Sequence[str]) -> str:
    said = f" Very large integers were left out for {_some(parameters)}, where one met a limit."
    return said if parameters else ""


def never_ran(
    changed: Mapping[str, Mapping[str, Sequence[int]]],
    ran: Mapping[str, Collection[tuple[str, int]]],
) -> str:
    parts = []
    for name in (name for name in changed if name in ran):
        for path, lines in changed[name].items():
            if missed := [str(line) for line in lines if (path, line) not in ran[name]]:
                parts.append(f"in {name}, {path}:{_some(missed)}")
    if parts:
        return f" Changed lines that these inputs never ran, though tests may: {'; '.join(parts)}."
    return " Every changed line of a function ran." * any(changed.get(name) for name in ran)


def untried_code(
    plan: SearchPlan, name: str, skipped: Collection[str], ran: Collection[tuple[str, int]]
) -> str:
    """The changed files, functions and lines of one candidate that the search says nothing of."""
    parts, direct = [], {one.name for one in plan.functions}
    for path, functions in plan.changed.get(name, {}).items():
        own = []
        for function, lines in functions.items():
            missed = [str(line) for line in sorted({*lines}) if (path, line) not in ran]
            # A new function or a helper is tried when the search of a caller runs all of it.
            through_a_caller = lines and not missed and function not in direct
            if function in skipped and not through_a_caller:
                own.append(function)
            elif missed:
                own.append(f"{function} ({path}:{_some(missed)})")
        parts += own or [path] * (path in skipped)
    return _some(parts)


def not_searched(reasons: Mapping[str, str]) -> list[str]:
    alike: dict[str, list[str]] = {}
    for name, why in reasons.items():
        alike.setdefault(why, []).append(name)
    return [f"Not searched: {_some(names)} ({why})." for why, names in alike.items()]


def _some(names: Sequence[str]) -> str:
    more = len(names) - _MOST_NAMED
    return ", ".join(names[:_MOST_NAMED]) + (f" and {more:,} more" if more > 0 else "")
