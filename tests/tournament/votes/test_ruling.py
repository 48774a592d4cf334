"""The failure table, the consensus rules, the count and the parse."""

import asyncio
import itertools

import pytest

from forge.seams import NoAnswer
from tournament.votes import Ballot, BallotReading, Tally, majority, parse, unanimous, weighted
from tournament.votes.validation.panel import Panel

LETTERS = {"A": "AYE", "N": "NAY", "S": "ABSTAIN"}


class Fixed:
    """Reads `first`, then `second`; a dash is a failure."""

    def __init__(self, first, second="-", confidence=0.9):
        self.first, self.second, self.confidence, self.reviewed = first, second, confidence, False

    async def read(self, ballots):
        return self.say(self.first)

    async def review(self, disputes):
        self.reviewed = True
        return self.say(self.second)

    def say(self, letter):
        if letter == "-":
            raise NoAnswer("down")
        return [BallotReading(LETTERS[letter], self.confidence, "So it reads.")]


async def examine(firsts, second, rule=unanimous, confidences=(0.9, 0.9, 0.9)):
    text, structure, witness = map(Fixed, firsts, [second] * 3, confidences)
    panel = Panel({"text": text, "structure": structure}, witness, rule)
    [finding] = await panel.examine([Ballot("b", "Ship it.", "Vote: AYE", "AYE")])
    return finding.vote, witness.reviewed


@pytest.mark.parametrize(
    ("firsts", "second", "final", "ruling", "validated", "flags"),
    [
        pytest.param("NNN", None, "NAY", "CONFIRMED", True, (), id="all agree"),
        pytest.param("ANN", "N", "NAY", "CONFIRMED", True, (), id="two agree"),
        pytest.param("ANN", "A", "AYE", "RETORT", True, ("split",), id="witness is persuaded"),
        pytest.param("NNA", "A", "NAY", "RETORT", True, ("split",), id="witness outvotes nobody"),
        pytest.param("ASN", "N", "ABSTAIN", "RETORT", False, ("split",), id="all differ"),
        pytest.param("NSA", "N", "NAY", "RETORT", True, ("split",), id="witness breaks the tie"),
        pytest.param("-NN", None, "NAY", "CONFIRMED", True, ("reader_failed",), id="one fails"),
        pytest.param("-NA", "N", "NAY", "CONFIRMED", True, ("reader_failed",), id="rest settle"),
        pytest.param(
            "-AN", "N", "NAY", "RETORT", False, ("reader_failed", "split"), id="rest differ"
        ),
        pytest.param("--N", None, "NAY", "RETORT", False, ("one_reader",), id="witness alone"),
        pytest.param("A--", "N", "NAY", "RETORT", False, ("one_reader",), id="witness returns"),
        pytest.param(
            "N--", "-", "NAY", "RETORT", False, ("one_reader", "witness_failed"), id="reader alone"
        ),
        pytest.param("---", None, "AYE", "RETORT", False, ("no_reader",), id="all fail"),
        pytest.param("NNA", "-", "NAY", "CONFIRMED", True, ("witness_failed",), id="no ruling"),
        pytest.param(
            "ANS", "-", "ABSTAIN", "RETORT", False, ("witness_failed", "split"), id="no majority"
        ),
    ],
)
def test_the_failure_table(firsts, second, final, ruling, validated, flags):
    vote, reviewed = asyncio.run(examine(firsts, second or "-"))
    assert (vote.final, vote.ruling) == (final, ruling)
    assert (vote.validated, vote.flags) == (validated, flags)
    assert reviewed is (second is not None)
    assert vote.statement


@pytest.mark.parametrize("rule", [unanimous, majority, weighted])
def test_whatever_is_read_one_reader_never_confirms_and_no_fallback_is_silent(rule):
    async def every_case():
        for *firsts, second in itertools.product("ANS-", repeat=4):
            vote, _ = await examine(firsts, second, rule, (1.0, 0.2, 0.2))
            assert vote.validated or (vote.ruling == "RETORT" and vote.flags)
            assert vote.flags or "-" not in firsts
            if firsts[0] == firsts[1] != "-":
                assert vote.final == LETTERS[firsts[0]]

    asyncio.run(every_case())


@pytest.mark.parametrize(
    ("rule", "confidences", "asked_again"),
    [
        (unanimous, (0.9, 0.9, 0.9), True),
        (majority, (0.9, 0.1, 0.1), False),
        (weighted, (0.9, 0.1, 0.1), True),
        (weighted, (0.3, 0.1, 0.2), True),
        (weighted, (0.3, 0.2, 0.2), False),
    ],
)
def test_the_rule_says_when_the_witness_is_asked_again(rule, confidences, asked_again):
    vote, reviewed = asyncio.run(examine("ANN", "N", rule, confidences))
    assert (vote.final, reviewed) == ("NAY", asked_again)


@pytest.mark.parametrize(
    ("ayes", "nays", "abstentions", "passed"),
    [(2, 1, 9, True), (48, 24, 0, True), (1999, 1000, 0, False), (0, 0, 3, False)],
)
def test_a_motion_needs_two_thirds_of_ayes_and_nays(ayes, nays, abstentions, passed):
    assert Tally.of(["AYE"] * ayes + ["NAY"] * nays + ["ABSTAIN"] * abstentions).passed is passed


def test_a_tally_that_does_not_add_up_is_refused():
    with pytest.raises(ValueError, match="does not add up"):
        Tally.of(["AYE", "PERHAPS"])


@pytest.mark.parametrize(
    ("text", "choice"),
    [
        ("**Final vote:** nay", "NAY"),
        ("Vote: AYE\r\nVote: NAY\r\n", "NAY"),
        ("> Vote: NAY\nYes.", "AYE"),
        ("<think>Vote: AYE</think>I abstain.", "ABSTAIN"),
        ("No reason comes to mind.", "ABSTAIN"),
        ("Vote: fortunately not needed", "ABSTAIN"),
        ("\x1b[32m<b>I\xa0vote\xa0ＡＹＥ</b>", "AYE"),
        ("", "ABSTAIN"),
    ],
)
def test_the_optimistic_parse(text, choice):
    assert parse(text) == choice
