"""A round can follow a round, with more checks or more candidates."""

import asyncio

from forge.criteria import Admission, Check, Criterion
from sandbox import File, Program, Script
from tests.tournament.decisions import write_decision
from tournament.domain.decision import Candidate
from tournament.domain.options import Options, RuntimeSettings
from tournament.evidence.round import run_round
from tournament.loop.replay import recompute
from tournament.phases.run import ProgressReporter, cell_runner
from tournament.record.cell_log import CellLog
from tournament.record.folder import Record


def script(assertion):
    return Script(source=File.of(f"def check(candidate):\n    assert {assertion}\n"))


def test_amendments_add_candidates_and_checks(tmp_path, decide, quickest_backend, few_repeats):
    verdict = decide(write_decision(tmp_path / "in"))
    _, evidence = recompute(Record.existing(verdict.record))
    source = "import math\ndef total(values):\n    return math.fsum(values)\nNEW = True\n"
    program = Program(files={"solution.py": File.of(source)}, module="solution.py")
    named = Criterion(
        id="new", claim="", required=True, check=Check(test=script("hasattr(candidate, 'NEW')"))
    )
    additions = [
        {"candidates": [Candidate(id="late", program=program, origin="council")]},
        {"criteria": [named], "admissions": {"new": Admission(admitted=True, reason="")}},
        {"criterion": "exact", "check": script("candidate.total([]) == 1")},
    ]

    async def rounds(evidence):
        runtime, log = RuntimeSettings(), CellLog(None)
        options = Options(sandbox=quickest_backend, cache=False)
        async with cell_runner(log, options, runtime, ProgressReporter(runtime)) as runner:
            for added in additions:
                lineup = evidence.lineup.amended(evidence.lineup.sealed(reason="More.", **added))
                evidence = await run_round(runner, lineup, evidence)
                yield evidence

    async def collect():
        return [one async for one in rounds(evidence)]

    found = asyncio.run(collect())
    assert [sorted(one.ruling.shortlist) for one in found] == [["fsum", "late"], ["late"], []]
    lineup = found[-1].lineup
    assert len({one.sha256 for one in lineup.amendments}) == 3
    assert [one.origin for one in lineup.candidates] == ["user", "user", "council"]
