"""A design review as ordinary tests. It needs a sandbox, and no model, key or network."""

from pathlib import Path

import pytest

import tournament


@pytest.fixture(scope="module")
def verdict(tmp_path_factory):
    return tournament.decide(Path(__file__).parent, out=tmp_path_factory.mktemp("record"))


def test_the_proposal_is_no_worse_than_the_release(verdict):
    assert not verdict.unmet(expect="proposed", baseline="released")


def test_an_outage_costs_few_requests(verdict):
    assert verdict.measures["requests"]["proposed"].high <= 20
