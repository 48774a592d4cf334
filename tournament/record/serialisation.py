"""Candidates and the constitution lie beside the journal as files, and entries refer to them."""

import json
from collections.abc import Callable, Sequence
from typing import Any

from forge.project import FOLDER
from gate.frozen import Frozen
from sandbox.jobs import File
from tournament.common.names import candidate_folder
from tournament.domain.constitution import FrozenConstitution
from tournament.domain.decision import Candidate
from tournament.domain.lineup import Additions, Candidates
from tournament.record.start import Start


def constitution_file(sha256: str) -> str:
    return f"constitution.{sha256}.json"


def serialise(stage: Frozen) -> tuple[dict[str, Any], dict[str, File]]:
    """The body of a stage's entry, and the files to which it refers."""
    files: dict[str, File] = {}
    if isinstance(stage, Start):
        body = stage.model_dump(mode="json", exclude={"decision": {"candidates"}})
        body["decision"]["candidates"] = _store(stage.decision.candidates, files)
        if project := stage.decision.project:
            files |= {f"{FOLDER}/{path}": file for path, file in project.files().items()}
    elif isinstance(stage, Candidates):
        body = {"candidates": _store(stage.candidates, files)}
    elif isinstance(stage, Additions) and stage.amendment and stage.amendment.candidates:
        body = stage.model_dump(mode="json", exclude={"amendment": {"candidates"}})
        body["amendment"]["candidates"] = _store(stage.amendment.candidates, files)
    elif isinstance(stage, FrozenConstitution):
        body = stage.model_dump(mode="json", exclude={"constitution"})
        files[constitution_file(stage.sha256)] = File(data=stage.constitution.canonical())
    else:
        body = stage.model_dump(mode="json")
    return body, files


def deserialise(shape: type[Frozen], body: dict[str, Any], read: Callable[[str], bytes]) -> object:
    if shape is Start:
        decision = body["decision"]
        return body | {"decision": decision | {"candidates": _fetch(decision["candidates"], read)}}
    if shape is Candidates:
        return {"candidates": _fetch(body["candidates"], read)}
    if shape is Additions and (amendment := body["amendment"]):
        candidates = _fetch(amendment.get("candidates", []), read)
        return body | {"amendment": amendment | {"candidates": candidates}}
    if shape is FrozenConstitution:
        return body | {"constitution": json.loads(read(constitution_file(body["sha256"])))}
    return body


def _store(candidates: Sequence[Candidate], files: dict[str, File]) -> list[dict[str, Any]]:
    bodies = []
    for candidate in candidates:
        body = candidate.model_dump(mode="json", exclude={"program": {"files"}})
        if program := candidate.program:
            folder = candidate_folder(candidate.id)
            body["program"]["files"] = {
                path: {"file": f"{folder}/{path}", "executable": file.executable}
                for path, file in program.files.items()
            }
            files |= {f"{folder}/{path}": file for path, file in program.files.items()}
        bodies.append(body)
    return bodies


def _fetch(bodies: list[dict[str, Any]], read: Callable[[str], bytes]) -> list[dict[str, Any]]:
    def fetched(program: dict[str, Any]) -> dict[str, Any]:
        files = {
            path: File(data=read(entry["file"]), executable=entry["executable"])
            for path, entry in program["files"].items()
        }
        return program | {"files": files}

    return [body | {"program": body["program"] and fetched(body["program"])} for body in bodies]
