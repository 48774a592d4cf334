"""A council's words for the terminal. All text passes through `plain`, and none is markup."""

from collections.abc import Iterator
from dataclasses import dataclass
from typing import TextIO

from tournament.common.safe_text import plain
from tournament.council.ask.results import CouncilResult, CouncilVerdict, MemberAnswer, StreamEvent
from tournament.council.providers.status import Setup


def show_result(result: CouncilResult, *, streamed: bool = False) -> str:
    """With `streamed`, less the text that has been shown already."""
    blocks = [] if streamed else list(_outputs(result))
    if result.verdict:
        blocks.append(_verdict(result.verdict))
    closing = [f"Note: {_line(note)}" for note in result.notes]
    if ready := result.readiness:
        progress = "completed" if ready.completed else "incomplete"
        closing.append(f"Elite: {progress}, {ready.state.replace('_', ' ')}. {ready.reason}")
    if any(answer.error is None for answer in result.answers):
        closing.append(
            "This is the opinion of models; nothing was run. For evidence: tournament decide"
        )
    return plain("\n\n".join([*blocks, "\n".join([*closing, result.manifest.summary()])]))


def _outputs(result: CouncilResult) -> Iterator[str]:
    for answer in result.answers:
        # When the run fails, its error repeats the members' own.
        if answer.error and answer.error in (result.error or "") and not answer.partial:
            continue
        phase = next((r.phase for r in reversed(result.rounds) if answer in r.answers), None)
        yield f"{_heading(answer.model, phase, answer.id)}\n{_words(answer, result)}"
    if result.synthesis and result.synthesizer:
        phase = "ruling" if result.mode == "adversarial" else "synthesis"
        yield f"{_heading(result.synthesizer, phase)}\n{result.synthesis}"


def _words(answer: MemberAnswer, result: CouncilResult) -> str:
    if answer.error:
        return f"{answer.partial}\n" * bool(answer.partial) + f"[failed] {answer.error}"
    if result.mode == "vote" and isinstance(answer.data, dict):
        return f"Votes for {answer.data['choice']}. {answer.data['reason']}"
    return answer.text or ""


def _heading(model: str | None, phase: str | None, id: str | None = None) -> str:
    stage = None if phase in (None, "answer") else f"({phase})"
    return " ".join(filter(None, ["==", id, model, stage]))


def _verdict(verdict: CouncilVerdict) -> str:
    sided = sum(len(position.models) for position in verdict.positions)
    lines = [
        f"== Verdict (opinion): {_line(verdict.leader or 'no leader')}",
        f"Consensus {verdict.consensus_score:.2f} ({verdict.consensus_label})",
    ]
    for position in verdict.positions:
        minority = " (minority)" if position in verdict.minority_reports else ""
        holders = map(" ".join, zip(position.evidence_answer_ids, position.models, strict=True))
        lines.append(f"  {len(position.models)} of {sided}  {_line(position.label)}{minority}")
        lines += [
            f"          {text}" for text in (_line(position.summary), ", ".join(holders)) if text
        ]
    if undecided := [vote.model for vote in verdict.votes if vote.position is None]:
        lines.append(f"  No position: {', '.join(undecided)}")
    for conflict in verdict.conflicts:
        lines.append(_line(f"Conflict: {conflict.topic} ({' against '.join(conflict.positions)})"))
    return "\n".join(lines)


def _line(text: str) -> str:
    return " ".join(text.split())


@dataclass
class _Output:
    unshown: str
    has_text: bool = False
    ended: bool = False


class StreamPrinter:
    """Shows a stream one speaker at a time: the first to speak is live, and the rest wait."""

    def __init__(self, out: TextIO) -> None:
        self._out = out
        self._outputs: dict[tuple[str | None, str | None], _Output] = {}

    def show(self, event: StreamEvent) -> None:
        if event.type == "done":
            return
        source, heading = (event.phase, event.model), _heading(event.model, event.phase) + "\n"
        output = self._outputs.setdefault(source, _Output(heading))
        newline = "\n" * output.has_text
        if event.type == "delta":
            output.unshown, output.has_text = output.unshown + (event.text or ""), True
        elif event.type == "end":
            output.unshown += newline + (f"[failed] {event.error}\n\n" if event.error else "\n")
            output.ended = True
        elif output.unshown:
            self._outputs[source] = _Output(heading)
        elif output.has_text:
            output.unshown, output.has_text = "\n[starting again: disregard the above]\n", False
        for source, output in list(self._outputs.items()):
            self._out.write(plain(output.unshown))
            output.unshown = ""
            if not output.ended:
                break
            del self._outputs[source]
        self._out.flush()


def show_setup(setup: Setup) -> str:
    rows = [("provider", "state", "key variable", "default model", "family", "$/M in, out")]
    for p in setup.providers:
        price = "unknown" if p.input_price is None else f"{p.input_price:g}, {p.output_price:g}"
        about = (
            (p.model, p.family or "", price) if p.model else (f"(name one: {p.name}/MODEL)", "", "")
        )
        rows.append((p.name, p.state, p.key_env[0] if p.key_env else "-", *about))
    widths = [max(map(len, column)) for column in zip(*rows, strict=True)]
    lines = ["  ".join(map(str.ljust, row, widths)).rstrip() for row in rows]
    none = "none. Set one of these keys, or name models with --council"
    lines += ["", f"Default council: {', '.join(setup.default_council) or none}"]
    lines += [f"Council {name}: {', '.join(ids)}" for name, ids in setup.councils.items()]
    lines += [f"Config: {setup.config or 'none'}"]
    lines += [
        f"Built-in models and prices are as of {setup.catalog_date}. No provider was contacted."
    ]
    return plain("\n".join([*lines, *(f"Problem: {problem}" for problem in setup.problems)]))
