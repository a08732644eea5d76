"""A consumer's record as a frame."""

from kafka.consumer.fetcher import ConsumerRecord

from agent.config import limits
from agent.core.frames.decode import Decoder
from agent.core.frames.frame import Frame
from agent.core.frames.rejected import Rejected
from agent.service.transport.internals.records import unpacked_size


def frame_of(record: ConsumerRecord, decoder: Decoder) -> Frame:
    """Raises Rejected. A record that was too large to unpack has its size, and no value."""
    if record.value is None and (size := unpacked_size(record)) > limits.LARGEST_FRAME_BYTES:
        raise Rejected("too_large", f"{size} bytes; a frame may have {limits.LARGEST_FRAME_BYTES}")
    return decoder.decode(record.key, record.value, record.headers, record.timestamp)
