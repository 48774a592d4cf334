"""The council's prompts. They end in no line break, since stored calls are found by their text."""

from functools import partial

from forge import prompting

render = partial(prompting.render, "tournament.council", end="")
