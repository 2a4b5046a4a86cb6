"""95% confidence intervals from a few paired rounds."""

import math
from collections.abc import Sequence
from statistics import NormalDist, mean, stdev
from typing import NamedTuple

# Student's t for 1 to 4 degrees of freedom; beyond that, a series is right to 1%.
SMALL_T_QUANTILES = (12.706, 4.303, 3.182, 2.776)


class Estimate(NamedTuple):
    value: float
    error: float  # half the interval's width; infinite after one round

    def show(self, digits: int) -> str:
        error = f" ± {self.error:.{digits}f}" if math.isfinite(self.error) else ""
        return f"{self.value:.{digits}f}{error}"


def t_quantile(freedom: int) -> float:
    if freedom <= len(SMALL_T_QUANTILES):
        return SMALL_T_QUANTILES[freedom - 1]
    z = NormalDist().inv_cdf(0.975)
    return z + (z**3 + z) / (4 * freedom) + (5 * z**5 + 16 * z**3 + 3 * z) / (96 * freedom**2)


def estimate_mean(values: Sequence[float]) -> Estimate:
    count = len(values)
    error = t_quantile(count - 1) * stdev(values) / math.sqrt(count) if count > 1 else math.inf
    return Estimate(mean(values), error)


def estimate_ratio(numerators: Sequence[float], denominators: Sequence[float]) -> Estimate:
    """The ratio of the means of paired values, by the delta method."""
    ratio = mean(numerators) / mean(denominators)
    residuals = [a - ratio * b for a, b in zip(numerators, denominators, strict=True)]
    return Estimate(ratio, estimate_mean(residuals).error / abs(mean(denominators)))


def estimate_average(estimates: Sequence[Estimate]) -> Estimate:
    """The geometric mean of independent shares added to a whole, as a share."""
    mean_log = mean(math.log1p(each.value) for each in estimates)
    error = math.hypot(*(each.error for each in estimates)) / len(estimates)
    return Estimate(math.expm1(mean_log), error)


def estimate_quotient(numerator: Estimate, denominator: Estimate) -> Estimate:
    """Of two independent estimates."""
    ratio = numerator.value / denominator.value
    error = math.hypot(numerator.error, ratio * denominator.error) / abs(denominator.value)
    return Estimate(ratio, error)


def verdict(estimate: Estimate, target: float) -> str:
    if estimate.value + estimate.error <= target:
        return "met"
    return "missed" if estimate.value - estimate.error > target else "undecided: add rounds"


def print_goal(what: str, estimate: Estimate, target: float, digits: int = 3) -> None:
    goal = f"goal at most {target:.{digits}f}: {verdict(estimate, target)}"
    print(f"{what} = {estimate.show(digits)}; {goal}", flush=True)
