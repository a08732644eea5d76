"""The rows of the comparison. Each is printed as soon as it is measured."""

import time
from collections.abc import Iterable, Sequence
from dataclasses import replace
from functools import cached_property

from benchmarks.bench import Bench, open_bench
from benchmarks.commands import manifest_of
from benchmarks.compare import loads
from benchmarks.compare.loads import FRAME, RATE, Load
from benchmarks.compare.operating import time_commands, time_evidence, time_pages
from benchmarks.compare.streams import CatchUp, catch_up, keep_up
from benchmarks.compare.trees import RELEASE, Tree, counter, unpack_trees, write_assets
from models.file import load_model
from models.inference.cpu.cores import usable_cores

_SENSORS, _BURST_SENSORS, _FEW_SENSORS = 200, 10_000, 8
_SECONDS, _JSON_SECONDS, _LIVE_SECONDS, _IDLE_SECONDS = 30, 20, 12, 10
_LIMIT = 130.0  # seconds of catching up
_RELEASE_BURST_LIMIT = 25.0  # all of them would take it minutes


def run(rows: Sequence[str], *, size: float) -> None:
    """`size` scales the sensors and the seconds: below 1, the figures only show that it runs."""
    with open_bench() as bench:
        comparison = Comparison(bench, size)
        print(f"\n### Beside the release\n\n| | {RELEASE} | Now | Ratio |\n|---|--:|--:|--:|")
        for row in rows:
            getattr(comparison, row)()


class Comparison:
    """A method for each of `ROWS`."""

    def __init__(self, bench: Bench, size: float) -> None:
        self._bench, self._size = bench, size
        self._release, self._now = self._trees = unpack_trees(bench.folder / "release")

    def known(self) -> None:
        results = self._known_results
        self._print_capacity("Machines that the model knows", results)
        _print(f"Peak memory at {self._known[0].sensors} sensors", [f"{one.memory / 1e6:,.0f} MB" for one in results])

    def cores(self) -> None:
        one, every = _capacity(self._catch_up(self._now, *self._known, cores=1)), _capacity(self._known_results[1])
        cells = ["", f"{one:,.0f} to {every:,.0f} sensors"]
        _print(f"Known machines, from one core to {usable_cores()}", cells, every / one)

    def live(self) -> None:
        """Each at half of what it keeps up with."""
        counts = [max(round(_capacity(result) / 2 * self._size), 1) for result in self._known_results]
        live_loads = [loads.known(sensors=count, seconds=self._seconds(_LIVE_SECONDS)) for count in counts]
        results = [
            keep_up(self._bench, tree, load, idle=self._seconds(_IDLE_SECONDS))
            for tree, load in zip(self._trees, live_loads, strict=True)
        ]
        _print("Half load", [f"{count:,} sensors" for count in counts])
        _print("From frame to result there, median", [f"under {one.median * 1000:,.0f} ms" for one in results])
        _print("From frame to result there, p99", [f"under {one.p99 * 1000:,.0f} ms" for one in results])
        _print("Idle afterwards", [f"{one.idle:.1%} of a core" for one in results])

    def unknown(self) -> None:
        load = loads.unknown(sensors=self._count(_SENSORS), seconds=self._seconds(_SECONDS))
        self._print_capacity("Machines that it does not know", self._both(load, self._fill(load)))

    def json(self) -> None:
        load = loads.known(sensors=self._count(_SENSORS), seconds=self._seconds(_JSON_SECONDS), encoding="json")
        self._print_capacity("Known machines, JSON frames", self._both(load, self._fill(load)))

    def bursts(self) -> None:
        """With the pages and commands on a large plant, since that takes a minute to set up."""
        load = loads.bursts(sensors=self._count(_BURST_SENSORS))
        topic = self._fill(load)
        released = self._catch_up(self._release, load, topic, limit=_RELEASE_BURST_LIMIT)
        with self._now.agent(self._bench, topic, load) as agent:
            now = catch_up(agent, load, limit=_LIMIT)
            what = f"First bursts of {load.sensors:,} sensors, three axes of {load.seconds} s"
            cells = [f"{one.rate:,.0f} bursts/s, over {one.frames:,.0f}" for one in (released, now)]
            _print(what, cells, now.rate / released.rate)
            load = replace(load, sensors=round(counter(agent, "sensors")))
            _print(f"Peak memory at {load.sensors:,} sensors", ["", f"{now.memory / 1e6:,.0f} MB"])
            time.sleep(self._seconds(10))  # for its checkpoints
            _print_times(time_pages(agent), load)
            _print_times(time_commands(self._bench, self._now, agent), load)

    def history(self) -> None:
        bursts = loads.life()[: self._count(len(loads.life()))]
        arguments = ["diagnose", "--manifest", manifest_of(self._bench, "life", bursts), "--history", "--json"]
        released, now = (tree.seconds_to_run(*arguments) for tree in self._trees)
        _print(f"`diagnose --history`, {len(bursts)} bursts", [f"{released:.1f} s", f"{now:.1f} s"], released / now)

    def commands(self) -> None:
        load = loads.known(sensors=_FEW_SENSORS, seconds=20)
        with self._now.agent(self._bench, self._fill(load), load) as agent:
            catch_up(agent, load, limit=_LIMIT)
            time.sleep(4)  # for its checkpoints
            _print_times(time_pages(agent), load)
            _print_times(time_evidence(self._bench, self._now, agent), load)
            _print_times(time_commands(self._bench, self._now, agent), load)
        self._diagnose_with_config(load)
        self._diagnose_with_config(replace(load, sensors=self._count(_BURST_SENSORS)))

    def _diagnose_with_config(self, load: Load) -> None:
        assets = write_assets(self._bench.folder / "assets.csv", load.names)
        (config := assets.with_suffix(".toml")).write_text(f'assets = "{assets.name}"')
        file = [load.entry.path, f"--rate={RATE}", f"--channel={load.entry.channel}"]
        seconds = self._now.seconds_to_run("diagnose", *file, "--config", config, "--sensor=sensor-0")
        _print_times([("diagnose --config", seconds)], load)

    @cached_property
    def _known(self) -> tuple[Load, str]:
        load = loads.known(sensors=self._count(_SENSORS), seconds=self._seconds(_SECONDS))
        return load, self._fill(load)

    @cached_property
    def _known_results(self) -> list[CatchUp]:
        return self._both(*self._known)

    def _fill(self, load: Load) -> str:
        loads.send(self._bench, topic := loads.new_topic(self._bench), load)
        return topic

    def _both(self, load: Load, topic: str) -> list[CatchUp]:
        return [self._catch_up(tree, load, topic) for tree in self._trees]

    def _catch_up(
        self, tree: Tree, load: Load, topic: str, *, cores: int | None = None, limit: float = _LIMIT
    ) -> CatchUp:
        with tree.agent(self._bench, topic, load, cores=cores) as agent:
            return catch_up(agent, load, limit=limit)

    def _count(self, full: int) -> int:
        return max(round(full * self._size), _FEW_SENSORS)

    def _seconds(self, full: float) -> float:
        return max(full * self._size, 4.0)

    def _print_capacity(self, what: str, results: list[CatchUp]) -> None:
        released, now = map(_capacity, results)
        _print(what, [f"{released:,.0f} sensors", f"{now:,.0f} sensors"], now / released)
        released, now = (one.cpu_seconds / (one.frames * FRAME) for one in results)
        _print("CPU time for a second of signal", [f"{cpu * 1000:.2f} ms" for cpu in (released, now)], released / now)
        in_a_frame = RATE * FRAME / load_model("tfrcnn-small").card.window
        _print("Windows classified", [f"{one.windows / (one.frames * in_a_frame):.0%}" for one in results])


def _capacity(result: CatchUp) -> float:
    """The sensors that it would keep up with."""
    return result.rate * FRAME


def _print_times(times: Iterable[tuple[str, float]], load: Load) -> None:
    for what, seconds in times:
        _print(f"`{what}`, {load.sensors:,} sensors", ["", f"{seconds:.3f} s" if seconds < 1 else f"{seconds:.1f} s"])


def _print(what: str, cells: list[str], ratio: float | None = None) -> None:
    print(f"| {what} | {' | '.join(cells)} | {f'{ratio:.2f}x' if ratio else ''} |", flush=True)
