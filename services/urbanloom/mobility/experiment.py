"""The effect of closures: the difference from a run with the same start, length and random numbers.

Against any other baseline, drift would show as an effect, and it can be several times the real one.
"""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field, replace
from functools import cached_property

from urbanloom.arrays import Bools
from urbanloom.errors import InputError
from urbanloom.mobility.closures import Closure, Zone
from urbanloom.mobility.day import Day, Run
from urbanloom.mobility.engines import Engine, EngineOutput, Progress
from urbanloom.mobility.results import kpis
from urbanloom.mobility.results.convergence import (
    Convergence,
    calibration_warnings,
    judge_convergence,
)
from urbanloom.mobility.results.emissions import EmissionFactors
from urbanloom.mobility.results.link_traffic import LinkTraffic
from urbanloom.mobility.results.verification import ClosureCheck, turn_warnings, verify
from urbanloom.mobility.scenario import Scenario
from urbanloom.mobility.settings import driven_modes


@dataclass(frozen=True, eq=False)
class RunResults:
    """What a run comes to, and how that differs from its baseline if it has one.

    Attributes:
        run: The run.
        traffic: Its last day, link by link.
        sample_share: The share of the population that was simulated.
        zone: Where the local KPIs are taken.
        baseline: The baseline's last day.
        check: Whether the closures worked.
        noise: The standard deviation of each KPI's change between seeds.
    """

    run: Run
    traffic: LinkTraffic
    sample_share: float
    zone: Zone | None = None
    baseline: LinkTraffic | None = None
    check: ClosureCheck | None = None
    noise: Mapping[str, float] = field(default_factory=dict)

    @cached_property
    def kpis(self) -> dict[str, float]:
        return kpis.measure(self.traffic, self._levels, self.sample_share)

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
        warnings = list(self.traffic.factors.warnings)
        if self.run.day.stuck:
            warnings.append(
                f"{self.run.day.stuck:,} persons had not finished their day when it ended. "
                "The KPIs lack those trips."
            )
        warnings += turn_warnings(self.run.day, self.traffic.roads)
        warnings += calibration_warnings(self.run.iterations)
        if self.check:
            warnings += self.check.warnings()
        return warnings

    @cached_property
    def _levels(self) -> dict[str, Bools]:
        return kpis.levels(self.traffic.roads, self.zone)


@dataclass(frozen=True, eq=False)
class Experiment:
    """A scenario to run for some iterations, with or without closures."""

    scenario: Scenario
    engine: Engine
    factors: EmissionFactors
    iterations: int
    closures: Sequence[Closure] = ()
    zone: Zone | None = None  # Where the local KPIs are taken, if not on the closed links.

    def __post_init__(self) -> None:
        driven = driven_modes(self.scenario.config)
        for closure in self.closures:
            off_road = [mode for mode in closure.modes if mode not in driven]
            if off_road:
                raise InputError(
                    f"closures: {off_road[0]} does not queue on links here. "
                    f"Only {', '.join(driven)} can be barred."
                )

    def baseline(self, seed: int, progress: Progress) -> Day:
        """The last day of a run without the closures."""
        return self.engine(self.scenario, (), self.iterations, seed, progress).run.day

    def trial(
        self, seed: int, baseline: Day | None, progress: Progress
    ) -> tuple[EngineOutput, RunResults]:
        """Run with the closures, and compare that with the baseline of the same seed, if given."""
        scenario = self.scenario
        output = self.engine(scenario, self.closures, self.iterations, seed, progress)
        after = LinkTraffic(output.run.day, scenario.roads, self.factors, self.closures)
        before = LinkTraffic(baseline, scenario.roads, self.factors) if baseline else None

        zone = self.zone
        if self.closures and not zone:
            zone = Zone.union([closure.zone for closure in self.closures])
        check = verify(before, after, scenario.schedule) if before and self.closures else None
        return output, RunResults(output.run, after, scenario.sample_share, zone, before, check)

    def conduct(self, seed: int, seeds: int, progress: Progress) -> tuple[EngineOutput, RunResults]:
        """Run once, or with closures run a pair for each of several seeds.

        Args:
            seed: The first seed. The others follow it.
            seeds: How many pairs to run if there are closures.
            progress: Is told the share of the work that is done.

        Returns:
            The first seed's run and results. The other seeds only measure the noise.
        """
        if not self.closures:
            return self.trial(seed, None, progress)

        def run_pair(number: int) -> tuple[EngineOutput, RunResults]:
            done = seeds - 1 - number
            baseline = self.baseline(seed + number, lambda s: progress((done + s / 2) / seeds))
            return self.trial(
                seed + number, baseline, lambda s: progress((done + (1 + s) / 2) / seeds)
            )

        def changes_of(number: int) -> dict[str, float]:
            _, results = run_pair(number)
            return results.changes

        # The first seed runs last, so that only one pair of days is ever held in memory.
        other_changes = [changes_of(number) for number in range(seeds - 1, 0, -1)]
        output, results = run_pair(0)
        return output, replace(results, noise=kpis.noise([results.changes, *other_changes]))
