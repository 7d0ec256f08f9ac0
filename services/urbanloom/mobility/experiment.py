"""A closure's effect: the difference from a baseline with the same start, length and random numbers.

Against any other baseline, drift would show as an effect, and it can be several times the real one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from urbanloom.arrays import Bools
from urbanloom.errors import InputError
from urbanloom.mobility.closures import Closure, Zone
from urbanloom.mobility.day import Day, Run
from urbanloom.mobility.engines import Engine, Outcome, Progress
from urbanloom.mobility.results import kpis
from urbanloom.mobility.results.convergence import (
    Convergence,
    calibration_warnings,
    judge_convergence,
)
from urbanloom.mobility.results.emissions import EmissionFactors
from urbanloom.mobility.results.link_traffic import LinkTraffic
from urbanloom.mobility.results.verification import Check, verify
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.settings import driven_modes


@dataclass(frozen=True, eq=False)
class Findings:
    """What a run comes to, and how that differs from its baseline if it has one."""

    run: Run
    tally: LinkTraffic
    sample_share: float
    zone: Zone | None = None
    baseline: LinkTraffic | None = None
    check: Check | None = None
    noise: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def kpis(self) -> dict[str, float]:
        return kpis.measure(self.tally, self._levels, self.sample_share)

    @cached_property
    def baseline_kpis(self) -> dict[str, float]:
        return kpis.measure(self.baseline, self._levels, self.sample_share) if self.baseline else {}

    @property
    def changes(self) -> dict[str, float]:
        return kpis.changes(self.kpis, self.baseline_kpis)

    @property
    def convergence(self) -> Convergence:
        return judge_convergence(self.run.iterations, self.run.innovated_until)

    @property
    def warnings(self) -> list[str]:
        stuck = f"{self.run.day.stuck:,} persons had not finished their day when it ended. The KPIs lack those trips."
        found = [*self.tally.factors.warnings, *[stuck] * bool(self.run.day.stuck)]
        return [
            *found,
            *calibration_warnings(self.run.iterations),
            *(self.check.warnings() if self.check else ()),
        ]

    @cached_property
    def _levels(self) -> dict[str, Bools]:
        return kpis.levels(self.tally.roads, self.zone)


@dataclass(frozen=True, eq=False)
class Experiment:
    scenario: Scenario
    engine: Engine
    factors: EmissionFactors
    iterations: int
    closures: Sequence[Closure] = ()
    zone: Zone | None = None  # Where local KPIs are taken, if not in the closed links.

    def __post_init__(self) -> None:
        driven = driven_modes(self.scenario.config)
        for closure in self.closures:
            if off_road := [mode for mode in closure.modes if mode not in driven]:
                raise InputError(
                    f"closures: {off_road[0]} does not queue on links here. Only {', '.join(driven)} can be barred."
                )

    def baseline(self, seed: int, progress: Progress) -> Day:
        return self.engine(self.scenario, (), self.iterations, seed, progress).run.day

    def trial(
        self, seed: int, baseline: Day | None, progress: Progress
    ) -> tuple[Outcome, Findings]:
        scenario, roads = self.scenario, self.scenario.roads
        outcome = self.engine(scenario, self.closures, self.iterations, seed, progress)
        after = LinkTraffic(outcome.run.day, roads, self.factors, self.closures)
        before = LinkTraffic(baseline, roads, self.factors) if baseline else None
        zone = self.zone or (
            Zone.union([closure.zone for closure in self.closures]) if self.closures else None
        )
        check = verify(before, after, scenario.schedule) if before and self.closures else None
        return outcome, Findings(outcome.run, after, scenario.sample_share, zone, before, check)

    def conduct(self, seed: int, seeds: int, progress: Progress) -> tuple[Outcome, Findings]:
        """With closures, further seeds measure the noise. The figures are those of the first."""
        if not self.closures:
            return self.trial(seed, None, progress)

        def pair(number: int) -> tuple[Outcome, Findings]:
            done = seeds - 1 - number
            baseline = self.baseline(
                seed + number, lambda share: progress((done + share / 2) / seeds)
            )
            return self.trial(
                seed + number, baseline, lambda share: progress((done + (1 + share) / 2) / seeds)
            )

        others = [pair(number)[1].changes for number in range(seeds - 1, 0, -1)]
        outcome, findings = pair(0)
        return outcome, replace(findings, noise=kpis.noise([findings.changes, *others]))
