"""From a grouping of answers to a verdict. A model may group; only this arithmetic scores."""

from collections import Counter
from collections.abc import Sequence
from typing import Literal

from pydantic import BaseModel

from tournament.council.ask.results import Conflict, CouncilVerdict, MemberAnswer, Position, Vote
from tournament.domain.majority import majority_of


# Not `Frozen`: a key that a model adds, such as a score of its own, is dropped and costs no repair.
class Cluster(BaseModel):
    label: str
    summary: str
    answer_ids: list[str]


class Clash(BaseModel):
    topic: str
    positions: list[str]


class Clustering(BaseModel):
    open_ended: bool = False
    positions: list[Cluster]
    no_position: list[str] = []
    conflicts: list[Clash] = []


def clustering_problem(clustering: Clustering, ids: Sequence[str]) -> str | None:
    """Every answer must be placed once, or dropping a dissenter would raise the score."""
    if clustering.open_ended:
        return None
    placed = Counter(clustering.no_position)
    placed.update(id for position in clustering.positions for id in position.answer_ids)
    labels = [position.label for position in clustering.positions]
    named = {label for conflict in clustering.conflicts for label in conflict.positions}
    faults = {
        "These are not the ids of answers": sorted(placed.keys() - set(ids)),
        "These answers are placed more than once": [id for id in ids if placed[id] > 1],
        "These answers are not placed": [id for id in ids if not placed[id]],
        "These labels are used twice": sorted({x for x in labels if labels.count(x) > 1}),
        "These are in a conflict, but are not labels of positions": sorted(named - set(labels)),
    }
    return " ".join(f"{fault}: {', '.join(of)}." for fault, of in faults.items() if of) or None


def verdict_of(
    clustering: Clustering, answers: Sequence[MemberAnswer], clustered_by: str | None
) -> CouncilVerdict:
    """At least one answer must hold a position."""
    positions = [_position(c, answers) for c in clustering.positions if c.answer_ids]
    positions.sort(key=lambda position: -len(position.models))
    sizes = [len(position.models) for position in positions]
    side = {id: position.label for position in positions for id in position.evidence_answer_ids}
    conflicts = [
        Conflict(topic=clash.topic, positions=tuple(held))
        for clash in clustering.conflicts
        if len(held := [p.label for p in positions if p.label in clash.positions]) > 1
    ]
    label = _label(sizes)
    return CouncilVerdict(
        leader=None if label == "tie" else positions[0].label,
        consensus_score=sizes[0] / sum(sizes),
        consensus_label=label,
        positions=tuple(positions),
        conflicts=tuple(conflicts),
        votes=tuple(Vote(answer_id=a.id, model=a.model, position=side.get(a.id)) for a in answers),
        minority_reports=tuple(p for p in positions if len(p.models) < sizes[0]),
        clustered_by=clustered_by,
    )


def _position(cluster: Cluster, answers: Sequence[MemberAnswer]) -> Position:
    holders = [answer for answer in answers if answer.id in cluster.answer_ids]
    return Position(
        label=cluster.label,
        summary=cluster.summary,
        evidence_answer_ids=tuple(answer.id for answer in holders),
        models=tuple(answer.model for answer in holders),
        families=tuple(dict.fromkeys(answer.family for answer in holders)),
    )


def _label(sizes: Sequence[int]) -> Literal["unanimous", "majority", "plurality", "tie"]:
    if len(sizes) == 1:
        return "unanimous"
    if sizes[0] == sizes[1]:
        return "tie"
    return "plurality" if majority_of(dict(enumerate(sizes))) is None else "majority"
