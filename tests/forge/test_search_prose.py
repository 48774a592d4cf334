from ast import literal_eval
from random import Random
from textwrap import wrap

from forge.search.prose import prose


def test_drawn_text_shows_whether_lines_break_on_hyphens():
    drawn = prose([{"text": "''", "width": "70"}], Random(0), 30)
    calls = [{name: literal_eval(value) for name, value in one.items()} for one in drawn]
    assert any(wrap(**one) != wrap(**one, break_on_hyphens=False) for one in calls)
