"""The audit trail over a real socket, on the cluster that librdkafka itself starts.

The cluster has a process of its own, so that stopping the process is an outage.
"""

import signal
import subprocess
import sys
import time
from collections import Counter
from concurrent.futures import Future
from types import SimpleNamespace

import pytest
from confluent_kafka import KafkaError, KafkaException

from tests.tournament.votes.chamber import RETRACTED, Chamber, lens_of, slips
from tournament import TournamentError, votes
from tournament.votes.audit import kafka
from tournament.votes.audit.events import TOPICS, tallies_of
from tournament.votes.audit.outbox import FAILURES, Outbox

CLUSTER = """
import sys
from confluent_kafka import Producer
host = Producer({"test.mock.num.brokers": 1, "log_level": 0})
[broker] = host.list_topics(timeout=30).brokers.values()
print(f"{broker.host}:{broker.port}", flush=True)
sys.stdin.read()
"""
PATIENT = 30


@pytest.fixture
def cluster():
    pipes = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True}
    with subprocess.Popen([sys.executable, "-c", CLUSTER], **pipes) as process:
        process.address = process.stdout.readline().strip()
        yield process
        process.kill()


def wait_for(path):
    deadline = time.monotonic() + PATIENT
    while not path.exists():
        assert time.monotonic() < deadline
        time.sleep(0.02)


def finals(minutes):
    return {minutes.session: {outcome.id: outcome.final for outcome in minutes.motions}}


def test_every_topic_is_published_and_the_tallies_follow_from_them(serve, cluster):
    class Contrary(Chamber):
        def mark(self, prompt, motion, text):
            odd = "NAY" in text and lens_of(prompt) in ("witness", "review")
            return super().mark(prompt, motion, "AYE" if odd else text)

    _, options = serve(Contrary("Vote: AYE", RETRACTED, "Vote: NAY"))
    where = {"kafka": cluster.address, "kafka_prefix": "lab", "kafka_timeout": PATIENT}
    minutes = votes.vote(["One.", "Two."], **where, **options)
    assert (minutes.unpublished, minutes.kafka_error) == (0, None)
    events = list(kafka.read_topics(cluster.address, "lab", PATIENT, TOPICS))
    counts = Counter(event["event_id"].split(":")[1] for event in events)
    assert [counts[topic] for topic in TOPICS] == [6, 6, 18, 6, 6, 2, 6, 2, 4, 1]
    assert len({event["event_id"] for event in events}) == len(events)
    assert [one["text"] for one in events if "part" in one] == [minutes.transcript.read_text()]
    assert votes.tallies_from_kafka(**where) == finals(minutes)
    with pytest.raises(TournamentError, match="Check the prefix"):
        votes.tallies_from_kafka(cluster.address, kafka_timeout=PATIENT)


def test_an_outage_midway_blocks_no_vote_and_loses_no_event(serve, cluster, tmp_path):
    cursor = tmp_path / "record" / "outbox.json"

    class Eventful(Chamber):
        def on_prose(self, prompt):
            if "Two." in prompt:
                wait_for(cursor)
                cluster.send_signal(signal.SIGSTOP)
            return super().on_prose(prompt)

    server, options = serve(Eventful("Vote: AYE", RETRACTED))
    agenda = {"motions": ["One.", "Two.", "Three."], "kafka": cluster.address, **options}
    during = votes.vote(kafka_timeout=2, **agenda)
    assert [vote.ruling for vote in during.votes] == ["CONFIRMED"] * 9
    assert during.unpublished
    assert "The journal keeps them" in next(during.warnings())

    cluster.send_signal(signal.SIGCONT)
    after = votes.vote(kafka_timeout=PATIENT, **agenda)
    assert (after.unpublished, len(server.requests)) == (0, 36)
    events = kafka.read_topics(cluster.address, "conclave", PATIENT, TOPICS)
    assert len({event["event_id"] for event in events}) == 9 * 8 + 3 + 6 + 1
    assert votes.tallies_from_kafka(cluster.address, kafka_timeout=PATIENT) == finals(during)


def test_the_breaker_opens_and_the_outbox_catches_up_when_it_closes(serve):
    _, options = serve(Chamber())
    minutes = votes.validate(slips("Vote: AYE", RETRACTED), **options)
    offered, taken, down = [], [], True

    def send(events):
        offered.append(events)
        if down:
            raise kafka.KafkaUnavailable("down")
        taken.extend(events)

    outbox = Outbox(minutes.record, minutes.session, "there", send)
    for _ in range(FAILURES + 3):
        outbox.send_new()
    assert (len(offered), outbox.breaker.current_state, outbox.error) == (FAILURES, "open", "down")
    down, outbox.breaker.reset_timeout = False, 0
    outbox.send_new()
    assert (outbox.breaker.current_state, outbox.unsent(), taken) == ("closed", 0, offered[0])
    assert Outbox(minutes.record, minutes.session, "there", send).unsent() == 0
    assert Outbox(minutes.record, minutes.session, "elsewhere", send).unsent() == len(taken)

    counted = [event for topic, event in taken if topic in ("votes.cast", "votes.validated")]
    assert tallies_of(counted[::-1] + counted) == finals(minutes)


def test_missing_topics_are_created_where_a_controller_takes_the_request(monkeypatch):
    """The mock cluster has no controller, so here the client is a stand-in too."""
    asked = {}

    def create_topics(topics, request_timeout):
        asked.update({topic.topic: topic.config for topic in topics})
        raced = Future()
        raced.set_exception(KafkaException(KafkaError(KafkaError.TOPIC_ALREADY_EXISTS)))
        return dict.fromkeys(asked, raced)

    state = SimpleNamespace(topics={"lab.votes.cast": None}, controller_id=1, brokers={1: None})
    client = SimpleNamespace(
        list_topics=lambda *_, timeout: state, create_topics=create_topics, flush=lambda _: 0
    )
    monkeypatch.setattr(kafka, "Producer", lambda _: client)
    monkeypatch.setattr(kafka, "AdminClient", lambda _: client)
    kafka.Publisher("unused:1", "lab", 1).send([])
    assert list(asked) == [f"lab.{topic}" for topic in TOPICS[1:]]
    assert asked["lab.sessions.transcripts"] == {"cleanup.policy": "compact"}
