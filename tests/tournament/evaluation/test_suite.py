"""The suite's labels are shown by execution, not taken on trust."""

import asyncio
import re
from typing import get_args

import pytest

from sandbox import open_sandbox
from tournament.evaluation.suite import Subject, program_of, suite

TASKS = list(suite().values())


def test_the_suite_spans_every_field_and_a_quarter_has_no_winner():
    assert len(TASKS) >= 16
    assert {task.field for task in TASKS if task.answerable} == set(get_args(Subject))
    assert 4 * sum(not task.answerable for task in TASKS) == len(TASKS)


def test_an_oracle_calls_only_what_its_question_names():
    for task in filter(lambda task: task.answerable, TASKS):
        called = set(re.findall(r"candidate\.(\w+)", task.oracle))
        assert called, task.id
        assert all(f"{name}(" in task.question for name in called), task.id


@pytest.mark.parametrize("backend", ["local"], indirect=True)
def test_each_oracle_passes_the_right_solution_and_fails_the_tempting_one(backend):
    cases = []
    for task in TASKS:
        if task.answerable:
            cases += [(task, task.right, None, "passed"), (task, task.wrong, None, "failed")]
        for world in task.worlds:
            for rival in task.worlds:
                cases.append(
                    (task, rival.solution, world, "passed" if rival is world else "failed")
                )

    async def run():
        async with open_sandbox(backend, workers=2) as sandbox:
            jobs = [task.job(program_of(source), world) for task, source, world, _ in cases]
            return await asyncio.gather(*map(sandbox.run, jobs))

    surprises = [
        f"{task.id} should have {expected}: {outcome.detail} {outcome.calls[-1:]}"
        for (task, _, _, expected), outcome in zip(cases, asyncio.run(run()), strict=True)
        if outcome.kind != expected
    ]
    assert not surprises, "\n".join(surprises)
