"""The search holds a change to the data that the base's exceptions carry."""

import pytest

import tournament

STOCK = """class Short(Exception):
    def __init__(self, wanted):
        super().__init__("Too few.")
        self.hint = "Order more."
        self.missing = [wanted - 5]


def take(wanted: int):
    if wanted > 5:
        raise Short(wanted)
    return wanted
"""


@pytest.mark.parametrize("ending", ["return", "yield"])
def test_other_data_in_an_exception_differs_and_other_words_or_more_data_do_not(
    project, quickest_backend, few_repeats, tmp_path, ending
):
    project.commit({"shop/stock.py": STOCK.replace("return", ending)})
    worded = STOCK.replace("Order more.", "Ask.").replace("Too few.", "No.")
    changes = {
        "data": STOCK.replace("raise Short(wanted)", "raise Short(wanted + 5)"),
        "words": worded.replace("wanted > 5", "5 < wanted"),
        "more": STOCK.replace("        self.hint", "        self.left = 5\n        self.hint"),
    }
    for name, source in changes.items():
        project.branch(name, {"shop/stock.py": source.replace("return", ending)})
    options = {"sandbox": quickest_backend, "search": 20, "out": tmp_path / "r"}
    verdict = tournament.compare(list(changes), **options)
    (found,) = (one for one in verdict.differences if one.input.startswith("take("))
    groups = {frozenset(group.candidates): group.outcome for group in found.groups}
    assert groups.keys() == {frozenset({"data"}), frozenset({"base", "words", "more"})}
    assert all("which holds missing=[" in outcome for outcome in groups.values())
    ruled = tournament.rule(verdict.record, found.id, right="base", sandbox=quickest_backend)
    assert ruled.eliminated == tournament.replay(verdict.record).eliminated == ["data"]
