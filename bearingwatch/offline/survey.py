"""The machines among some recordings, judged as each recording is taken in."""

from collections import Counter, defaultdict
from collections.abc import Iterable
from dataclasses import replace

from agent.core.machines.judge import judge_machine
from agent.core.machines.summary import Summary
from agent.core.machines.verdict import MachineVerdict


class Survey:
    """`rows` are the machine and the sensor of each recording to come, so that it knows whom to wait for."""

    def __init__(self, rows: Iterable[tuple[str | None, str]], *, history: bool) -> None:
        self.machines: dict[str, MachineVerdict] = {}
        self._history = history
        self._heard: defaultdict[str, dict[str, Summary]] = defaultdict(dict)
        self._to_come: defaultdict[str, Counter[str]] = defaultdict(Counter)
        for machine, sensor in rows:
            if machine:
                self._to_come[machine][sensor] += 1

    def take(self, summary: Summary) -> MachineVerdict | None:
        if (machine := summary.machine) is None:
            return None
        if not self._history:  # the times are only places in unrelated files
            summary = replace(summary, time=None, since=None, quiet_at=None, age=0.0)
        self._heard[machine][summary.sensor] = summary
        return self.pass_over(machine, summary.sensor)

    def pass_over(self, machine: str, sensor: str) -> MachineVerdict:
        """One recording of that sensor is no longer to come."""
        heard, to_come = self._heard[machine], self._to_come[machine]
        to_come.subtract([sensor])
        awaited = +to_come
        previous = self.machines.get(machine) if self._history else None
        self.machines[machine] = judge_machine(
            previous or MachineVerdict(machine),
            list(heard.values()),
            unheard=awaited.keys() - heard.keys(),
            final=not awaited,
        )
        return self.machines[machine]
