"""`tournament ask`."""

import json
import sys
from pathlib import Path
from typing import TYPE_CHECKING, Annotated

import typer
from typer import Option

from tournament.cli import flags
from tournament.common.safe_text import plain
from tournament.errors import InputError, ProviderError

if TYPE_CHECKING:
    from tournament.council import Council, CouncilResult, Plan
    from tournament.council.ask.question import AskOptions


def ask(
    question: Annotated[str, typer.Argument(help="The question, or - to read it from stdin.")],
    council: Annotated[
        str | None,
        Option(help="A name in the config, or provider/model,... Default: all with a key set."),
    ] = None,
    mode: Annotated[
        str, Option(help="synthesize, raw, debate, adversarial, vote or elite.")
    ] = "synthesize",
    choices: Annotated[
        list[str] | None,
        Option(help="For vote: a,b,c. Or give the flag once a choice, if they hold commas."),
    ] = None,
    rounds: Annotated[int | None, Option(help="For debate: how many. Default: 2.")] = None,
    proposer: Annotated[
        str | None, Option(help="For adversarial: the member who proposes. Default: the first.")
    ] = None,
    synthesizer: Annotated[
        str | None, Option(help="The model that sums up. Default: the first that answered.")
    ] = None,
    schema: Annotated[
        Path | None, Option(metavar="FILE", help="A JSON Schema that each answer must fit.")
    ] = None,
    stream: Annotated[bool, Option("--stream", help="Show text as it arrives.")] = False,
    as_json: flags.Json = False,
    cache: Annotated[bool, Option(help="Reuse and keep the replies to identical calls.")] = False,
    tiers: Annotated[bool, Option("--tiers", help="Use each provider's sizes.")] = False,
    max_tokens: Annotated[int | None, Option(help="The longest reply, reasoning included.")] = None,
    budget: Annotated[
        float | None, Option(metavar="USD", help="Stop before spending more than this.")
    ] = None,
    dry_run: Annotated[
        bool, Option("--dry-run", help="Print the calls and a cost bound, and call no model.")
    ] = False,
    config: flags.Config = None,
) -> None:
    """Ask several models for their opinion. Nothing is run."""
    from tournament.common.concurrency import run_sync
    from tournament.council.ask.council import Council
    from tournament.council.ask.display import show_result

    members = Council(
        council,
        config=config,
        synthesizer=synthesizer,
        tiers=tiers,
        max_tokens=max_tokens,
        budget=budget,
        cache=cache,
    )
    options: AskOptions = {
        "mode": mode,
        "schema": schema,
        "choices": choices[0].split(",") if choices and len(choices) == 1 else choices or None,
        "rounds": rounds,
        "proposer": proposer,
    }
    question = _from_stdin() if question == "-" else question
    if dry_run:
        plan = members.plan(question, **options)
        print(_json(plan) if as_json else plain(plan.render()))
        return
    if stream:
        result = run_sync(_streamed(members, question, options, as_json))
    else:
        result = members.ask(question, **options)
    print(_json(result) if as_json else show_result(result, streamed=stream))
    if result.error:
        raise ProviderError(result.error)


def _json(result: "CouncilResult | Plan") -> str:
    # ASCII only, so that no control character in a model's text reaches a terminal raw.
    return json.dumps(result.model_dump(mode="json"), indent=2)


def _from_stdin() -> str:
    from tournament.common.user_files import decode
    from tournament.council.ask.question import MAX_QUESTION_BYTES

    data = sys.stdin.buffer.read(MAX_QUESTION_BYTES + 1)
    if len(data) > MAX_QUESTION_BYTES:
        raise InputError(
            f"stdin is over the limit of {MAX_QUESTION_BYTES // 2**20} MiB. Shorten it."
        )
    return decode(data, "stdin")


async def _streamed(
    council: "Council", question: str, options: "AskOptions", as_json: bool
) -> "CouncilResult":
    from tournament.council.ask.display import StreamPrinter

    printer = StreamPrinter(sys.stderr if as_json else sys.stdout)
    async for event in council.ask_stream(question, **options):
        printer.show(event)
    assert event.result is not None
    return event.result
