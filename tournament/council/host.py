"""`--council host`: calls become files, which whoever runs the command answers."""

import hashlib
import json
from collections.abc import Collection
from contextlib import suppress
from pathlib import Path

from tournament.common.journal import write_whole
from tournament.common.names import slug
from tournament.common.user_files import read_text
from tournament.domain.calls import Call, Reply
from tournament.errors import InputError, WaitingForAnswers


class Host:
    def __init__(self, record: Path) -> None:
        self._requests, self._answers = record.resolve() / "requests", record.resolve() / "answers"
        self._taken: set[str] = set()

    async def __call__(self, call: Call) -> Reply:
        content = call.model_dump_json(exclude={"prompt_version"}).encode()
        name = f"{slug(call.place)}-{hashlib.sha256(content).hexdigest()[:8]}.json"
        request, answer = self._requests / name, self._answers / name
        if answer.exists():
            try:
                text = read_text(answer)
            except InputError as error:
                raise InputError(f"{error} Then resume.") from None
            if text.strip():
                self._taken.add(name)
                return Reply(text=text)
        body = {
            "role": call.role,
            "prompt": call.prompt,
            "schema": call.answer_schema,
            "answer_path": str(answer),
            **({"tier": call.member.tier} if call.member.tier else {}),
        }
        self._answers.mkdir(exist_ok=True)
        write_whole(request, json.dumps(body, indent=1, ensure_ascii=False).encode())
        raise WaitingForAnswers([request])

    def tidy(self, waiting: Collection[Path]) -> None:
        """Leave only the open requests. The journal holds the answers that were taken."""
        for request in self._requests.glob("*.json"):
            if request not in waiting:
                request.unlink()
        for name in self._taken:
            (self._answers / name).unlink(missing_ok=True)
        if not waiting:
            for folder in (self._requests, self._answers):
                with suppress(OSError):
                    folder.rmdir()
