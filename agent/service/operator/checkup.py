"""The lines that `check-config` prints."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from contextlib import closing

from agent.config.sensors import SensorConfig, config_for
from agent.config.settings import Settings
from agent.diagnosis.bearings import Bearing, Estimate
from agent.service.clients import broker_errors, make_consumer, partitions_of
from models.file import load_model


def describe_settings(settings: Settings) -> Iterator[str]:
    """Secrets show as asterisks."""
    yield from _table("[kafka]", settings.kafka.model_dump(exclude={"client"}))
    if settings.kafka.client:
        yield from _table("[kafka.client]", settings.kafka.client)
    if settings.mqtt.model_fields_set:
        yield from _table("[mqtt]", settings.mqtt.model_dump() | {"port": settings.mqtt.address[1]})
    for name in ("http", "worker", "log"):
        yield from _table(f"[{name}]", getattr(settings, name).model_dump())


def describe_models(settings: Settings) -> Iterator[str]:
    cards = {name: load_model(name).card for name in settings.models}
    yield from _table("Models", {name: f"{card.architecture} at {card.rate:g} Hz" for name, card in cards.items()})


def describe_plant(settings: Settings) -> Iterator[str]:
    """The listed sensors, machine by machine."""
    machines: dict[str | None, dict[str, str]] = defaultdict(dict)
    for sensor, config in settings.listed.items():
        machines[config.machine][sensor] = _in_brief(config)
    for machine, sensors in machines.items():
        yield from _table(f"Machine {machine!r}" if machine else "Listed with no machine", sensors)


def describe_sensor(settings: Settings, sensor: str) -> Iterator[str]:
    config, matching = settings.config_for(sensor), config_for(settings.sensors, sensor)
    number = next((number for number, entry in enumerate(settings.sensors, 1) if entry is matching), None)
    source = f"[[sensors]] entry {number}" if number else "no [[sensors]] entry, so it gets the defaults"
    if sensor in settings.listed:
        source = f"a row of the asset list, over {source}" if number else "a row of the asset list"
    yield from _table(f"Sensor {sensor!r} matches {source}", config.model_dump() | {"learn": f"{config.learn:g} s"})
    for bearing in config.machine_facts.bearings:
        yield f"  {_rates(bearing)}"
    if not config.bearing:
        yield "  Without a bearing, damage must be plainer to be found, and often its part cannot be named."
    elif not config.rpm:
        yield "  Without an rpm here or in the frames, the speed is looked for in the signal."


def describe_broker(settings: Settings) -> Iterator[str]:
    """Raises UserError if it does not answer."""
    kafka = settings.kafka
    with broker_errors(kafka), closing(make_consumer(kafka)) as consumer:
        own = kafka.written_topics
        counts = {name: len(partitions_of(consumer, name)) for name in [kafka.frames_topic, *own]}
    topics = {
        name: f"{count} partitions" if count else f"absent; the agent will {'create' if name in own else 'wait for'} it"
        for name, count in counts.items()
    }
    yield from _table(f"Kafka at {kafka.bootstrap} answers", topics)


def _in_brief(config: SensorConfig) -> str:
    bearings = [one.name + " (estimated)" * isinstance(one, Estimate) for one in config.machine_facts.bearings]
    rpm = f"{config.rpm:g}" if isinstance(config.rpm, float) else config.rpm or "no"
    return f"{' + '.join(bearings) or 'no bearing'}, {rpm} rpm"


def _rates(bearing: Bearing | Estimate) -> str:
    if isinstance(bearing, Estimate):
        ranges = (f"{part} {low:.2f} to {high:.2f}" for part, (low, high) in bearing.ranges.items())
        return f"Orders of {bearing.name}, estimated from its designation: {', '.join(ranges)}."
    orders = (f"{part} {order:.2f}" for part, order in bearing.orders.items())
    return f"Orders of {bearing.name}: {', '.join(orders)}."


def _table(title: str, rows: Mapping[str, object]) -> Iterator[str]:
    yield title
    width = max(map(len, rows))
    yield from (f"  {key:{width}}  {value}" for key, value in rows.items() if value is not None)
