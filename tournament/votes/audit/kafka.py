"""The one place that talks to Kafka. Its errors become a `KafkaUnavailable` here."""

import json
import logging
import time
from collections.abc import Iterator, Sequence
from contextlib import closing
from typing import Any

from confluent_kafka import (
    OFFSET_BEGINNING,
    Consumer,
    KafkaError,
    KafkaException,
    Producer,
    TopicPartition,
)
from confluent_kafka.admin import AdminClient, NewTopic  # type: ignore[attr-defined]

from tournament.errors import TournamentError
from tournament.votes.audit.events import CAST, TOPICS, TRANSCRIPTS, VALIDATED, Event

# Left to itself, librdkafka writes each failed connection to stderr.
_LOG = logging.getLogger("tournament.votes.audit.kafka")
_LOG.addHandler(logging.NullHandler())


class KafkaUnavailable(TournamentError):
    """The brokers did not do what was asked in time."""


def _client(brokers: str) -> dict[str, Any]:
    return {"bootstrap.servers": brokers, "logger": _LOG, "reconnect.backoff.max.ms": 1000}


def _unavailable(brokers: str, cause: object) -> KafkaUnavailable:
    words = cause.str() if isinstance(cause, KafkaError) else cause
    return KafkaUnavailable(f"{brokers}: {words}.")


class Publisher:
    def __init__(self, brokers: str, prefix: str, seconds: float) -> None:
        self._brokers, self._prefix, self._seconds = brokers, prefix, seconds
        self._producer: Producer | None = None

    def send(self, events: Sequence[tuple[str, Event]]) -> None:
        """Returns only when the brokers have acknowledged every event."""
        try:
            if self._producer is None:
                self._producer = self._connect()
            self._deliver(self._producer, events)
        except (KafkaException, BufferError) as error:
            # The events will be offered again, so none may linger in the client's own queue.
            if self._producer is not None:
                self._producer.purge()
            self._producer = None
            raise _unavailable(self._brokers, error.args[0]) from None

    def _connect(self) -> Producer:
        producer = Producer(_client(self._brokers) | {"acks": "all", "compression.type": "gzip"})
        cluster = producer.list_topics(timeout=self._seconds)
        missing = [name for name in TOPICS if f"{self._prefix}.{name}" not in cluster.topics]
        # A cluster with no controller takes no such request, and makes a topic on first use.
        if missing and cluster.controller_id in cluster.brokers:
            self._create(missing)
        for name in missing:
            producer.list_topics(f"{self._prefix}.{name}", timeout=self._seconds)
        return producer

    def _create(self, names: Sequence[str]) -> None:
        admin, compacted = AdminClient(_client(self._brokers)), {"cleanup.policy": "compact"}
        kept = {"retention.ms": "-1"}
        topics = [
            NewTopic(f"{self._prefix}.{name}", config=compacted if name == TRANSCRIPTS else kept)
            for name in names
        ]
        for made in admin.create_topics(topics, request_timeout=self._seconds).values():
            try:
                made.result()
            except KafkaException as error:
                if error.args[0].code() != KafkaError.TOPIC_ALREADY_EXISTS:
                    raise

    def _deliver(self, producer: Producer, events: Sequence[tuple[str, Event]]) -> None:
        reports: list[KafkaError | None] = []
        for topic, event in events:
            producer.produce(
                f"{self._prefix}.{topic}",
                key=event["event_id"].encode(),
                value=json.dumps(event, ensure_ascii=False).encode(errors="replace"),
                on_delivery=lambda error, _: reports.append(error),
            )
        if producer.flush(self._seconds):
            raise KafkaException(f"no acknowledgement in {self._seconds:g} s")
        if failure := next((report for report in reports if report is not None), None):
            raise KafkaException(failure)


def read_topics(
    brokers: str, prefix: str, seconds: float, topics: Sequence[str] = (CAST, VALIDATED)
) -> Iterator[Event]:
    """Every event that the topics hold now. `seconds` is the longest silence put up with."""
    settings = {"group.id": "tournament", "enable.auto.commit": False, "enable.partition.eof": True}
    try:
        with closing(Consumer(_client(brokers) | settings | {"fetch.wait.max.ms": 50})) as consumer:
            yield from _consume(consumer, [f"{prefix}.{name}" for name in topics], seconds)
    except KafkaException as error:
        raise _unavailable(brokers, error.args[0]) from None


def _consume(consumer: Consumer, topics: Sequence[str], seconds: float) -> Iterator[Event]:
    known = consumer.list_topics(timeout=seconds).topics
    if absent := [name for name in topics if name not in known]:
        raise KafkaException(f"there is no topic {absent[0]}. Check the prefix")
    unread = {(name, number) for name in topics for number in known[name].partitions}
    consumer.assign([TopicPartition(name, number, OFFSET_BEGINNING) for name, number in unread])
    heard = time.monotonic()
    while unread:
        if (message := consumer.poll(0.1)) is None:
            if time.monotonic() - heard > seconds:
                raise KafkaException(f"nothing arrived for {seconds:g} s")
            continue
        heard = time.monotonic()
        if (error := message.error()) is None:
            yield _event(message.value(), message.topic())
        elif error.code() == KafkaError._PARTITION_EOF:
            unread -= {(message.topic(), message.partition())}
        else:
            raise KafkaException(error)


def _event(value: bytes | None, topic: str | None) -> Event:
    try:
        event = json.loads(value or b"")
    except ValueError:
        event = None
    if not isinstance(event, dict) or not {"event_id", "session_id"} <= event.keys():
        raise KafkaException(f"{topic} holds another program's message. Use a prefix of your own")
    return event
