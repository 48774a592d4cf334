"""The suite's labels are shown by execution, not taken on trust."""

import asyncio
import re
from pathlib import Path
from typing import get_args

import pytest

from sandbox import open_sandbox
from tournament.domain.decision import Decision
from tournament.evaluation.run_setup import decision_of
from tournament.evaluation.suite import Subject, program_of, suite
from tournament.repositories.context import with_context

TASKS = [task for task in suite().values() if not task.function]
SPEED_TASKS = [task for task in suite().values() if task.function]


def test_the_suite_spans_every_field_and_a_quarter_has_no_winner():
    assert len(TASKS) >= 16
    assert {task.field for task in TASKS if task.answerable} == set(get_args(Subject))
    assert 4 * sum(not task.answerable for task in TASKS) == len(TASKS)


def test_an_oracle_calls_only_what_its_question_names():
    for task in filter(lambda task: task.answerable, TASKS):
        called = set(re.findall(r"candidate\.(\w+)", task.oracle))
        assert called, task.id
        assert all(f"{name}(" in task.question for name in called), task.id
    assert all(f"{task.function}(" in task.question for task in SPEED_TASKS)


def test_a_tasks_files_are_what_context_would_give(tmp_path, monkeypatch):
    task = suite()["feature-flags"]
    (tmp_path / ".git").mkdir()
    monkeypatch.chdir(tmp_path)
    for path, text in task.files.items():
        Path(path).parent.mkdir(exist_ok=True)
        Path(path).write_text(text)
    assert decision_of(task) == with_context(Decision(question=task.question), list(task.files))


@pytest.mark.parametrize("backend", ["local"], indirect=True)
@pytest.mark.parametrize("tasks", [TASKS, SPEED_TASKS], ids=["others", "speed"])
def test_each_oracle_passes_the_right_solution_and_fails_the_tempting_one(backend, tasks):
    cases = []
    for task in tasks:
        if task.files:
            cases.append((task, "from flagkit.export import assign_all\n", None, "passed"))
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
