"""Mends to kafka-python 3.0, which no option reaches. Each has a test against the real broker."""

from typing import Any

from kafka.consumer.fetcher import Fetcher
from kafka.errors import KafkaConnectionError, StaleMetadata
from kafka.net.transport import KafkaSSLTransport, KafkaTCPTransport
from kafka.protocol.frame import KafkaBytes

from agent.service.transport.internals.unpacking import bound_unpacking

_list_offsets = Fetcher._send_list_offsets_requests
_read_tls = KafkaSSLTransport._sock_recv


def apply_patches() -> None:
    KafkaTCPTransport._sock_recv = _receive
    KafkaSSLTransport._sock_recv = _receive_tls
    KafkaBytes.read = _read_response
    Fetcher._send_list_offsets_requests = _list_offsets_at_leaders
    bound_unpacking()


def limit_batching(producer: Any, size: int) -> None:
    """The library has one option for the largest record, and for the bytes that it gathers into a request."""
    config = producer._sender.config
    config["max_request_size"] = min(config["max_request_size"], size)


def cluster_id(consumer: Any) -> str:
    return consumer._cluster.cluster_id or ""


def known_partitions(consumer: Any, topic: str) -> set[int]:
    """As of the latest metadata. The library's own method may wait for the broker, which a listener must not."""
    return consumer._cluster.partitions_for_topic(topic) or set()


def keep_joining(consumer: Any) -> None:
    """For a consumer that is not in its group.

    A join for a topic's new partitions stops being wanted once the leader has dealt them out. If a poll ends just then,
    the library never takes up the result.
    """
    if not consumer._coordinator.need_rejoin():
        consumer._coordinator.request_rejoin()


async def _list_offsets_at_leaders(fetcher: Any, timestamps: dict) -> tuple[dict, set]:
    """The library keeps asking a broker that is no longer the leader. This error makes it look for the new one."""
    offsets, refused = await _list_offsets(fetcher, timestamps)
    if refused:
        raise StaleMetadata(refused)
    return offsets, refused


def _receive(transport: Any) -> tuple[bytes, Exception | None]:
    """The library reads 4 kB at a time, and beside a busy worker waits for the GIL after each read."""
    try:
        data = transport._sock.recv(2**20)
    except BlockingIOError:
        return b"", None
    except OSError as error:
        return b"", KafkaConnectionError(error)
    return data, None if data else KafkaConnectionError("socket disconnected")


def _receive_tls(transport: Any) -> tuple[bytes, Exception | None]:
    """The library drops what came just before a hang-up, such as why a password was refused. The next read ends it."""
    data, error = _read_tls(transport)
    return data, None if data else error


def _read_response(response: Any, size: int | None = None) -> bytes:
    """The library copies it twice."""
    start = response.tell()
    end = len(response) if size is None else min(start + size, len(response))
    response.seek(end)
    return bytes(memoryview(response)[start:end])
