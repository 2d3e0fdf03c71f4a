"""The result that all omnibus tests share."""

from dataclasses import dataclass
from typing import Literal

from evogauge._base.arrays import FloatArray
from evogauge._base.labels import Labels
from evogauge._base.validation import validate_probability
from evogauge.render import format_pvalue
from evogauge.stats.distributions import compute_upper_quantile


@dataclass(frozen=True, eq=False)
class Omnibus:
    """The result of a test of whether any algorithms differ.

    Attributes
    ----------
    test : str
        The name of the test.
    statistic, pvalue : float
        The test statistic and its p-value.
    algorithms : tuple of str
        The labels, in column order.
    mean_ranks : ndarray
        In the order of `algorithms`. Rank 1 is best.
    df : tuple of int
        The degrees of freedom: one number for chi-squared, two for F.
    method : {"exact", "permutation", "chi-squared", "F"}
        How `pvalue` was computed.
    tie_correction : bool
        Whether `statistic` is corrected for ties.
    note : str
        A remark on a degenerate table, or empty.

    Examples
    --------
    >>> eg.stats.friedman([[1, 2, 3]] * 4).mean_ranks
    array([1., 2., 3.])
    """

    test: str
    statistic: float
    pvalue: float
    algorithms: Labels
    mean_ranks: FloatArray
    df: tuple[int, ...]
    method: Literal["exact", "permutation", "chi-squared", "F"]
    tie_correction: bool
    note: str = ""

    def compute_critical_value(self, alpha: float = 0.05) -> float:
        """Return the critical value of the chi-squared or F approximation.

        Parameters
        ----------
        alpha : float, default 0.05
            The significance level.

        Returns
        -------
        float
            The upper `alpha` quantile.

        Examples
        --------
        >>> round(eg.stats.friedman([[1, 2, 3]] * 4).compute_critical_value(), 3)
        5.991
        """
        return compute_upper_quantile(validate_probability(alpha), self.df)

    def __str__(self) -> str:
        return self.format_summary()

    def format_summary(self, alpha: float = 0.05) -> str:
        """Return the test, its statistic and its p-value as text.

        Parameters
        ----------
        alpha : float, default 0.05
            The p-value gets enough digits to be compared with this level.

        Returns
        -------
        str
            One line.

        Examples
        --------
        >>> eg.stats.friedman([[1, 2, 3]] * 4).format_summary()
        'Friedman statistic 8, p = 0.0183; chi-squared(2), tie-corrected'
        """
        method: str = self.method
        if method in ("chi-squared", "F"):
            method += f"({', '.join(map(str, self.df))})"
        ties = "tie-corrected" if self.tie_correction else "not tie-corrected"
        pvalue = format_pvalue(self.pvalue, alpha)
        return f"{self.test} statistic {self.statistic:.5g}, {pvalue}; {method}, {ties}"
