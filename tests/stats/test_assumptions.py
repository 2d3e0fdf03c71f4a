import numpy as np
import pytest
from scipy import stats as scipy_stats

from evogauge import stats


def test_check_assumptions_matches_scipy_for_mixed_sample_sizes():
    rng = np.random.default_rng(1)
    problems = [f"p{index}" for index in range(12)]
    runs = {
        algorithm: {problem: rng.lognormal(size=rng.choice([6, 9])) for problem in problems}
        for algorithm in "AB"
    }
    runs["A"]["p0"], runs["B"]["p1"] = np.ones(6), np.append(np.arange(5), np.inf)
    actual = stats.check_assumptions(runs)
    assert actual.shapiro["A", "p0"] is actual.shapiro["B", "p1"] is None
    assert actual.bartlett["p0"] is actual.levene_mean["p1"] is None
    for problem in problems[2:]:
        samples = [runs[algorithm][problem] for algorithm in "AB"]
        for result, expected in (
            (actual.shapiro["A", problem], scipy_stats.shapiro(samples[0])),
            (actual.shapiro["B", problem], scipy_stats.shapiro(samples[1])),
            (actual.levene_mean[problem], scipy_stats.levene(*samples, center="mean")),
            (actual.levene_median[problem], scipy_stats.levene(*samples)),
            (actual.bartlett[problem], scipy_stats.bartlett(*samples)),
        ):
            assert tuple(result) == pytest.approx(tuple(expected), rel=1e-9)
