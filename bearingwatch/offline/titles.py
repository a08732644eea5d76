"""What a recording is called in the table and in the report."""

from agent.recordings.entry import Entry


def sensor_and_channel(entry: Entry) -> str:
    """What tells the recordings in one file apart."""
    return ", ".join(filter(None, [entry.sensor, entry.channel and f"channel {entry.channel}"]))


def title_of(entry: Entry) -> str:
    return " \N{MIDDLE DOT} ".join(filter(None, [entry.name, sensor_and_channel(entry)]))
