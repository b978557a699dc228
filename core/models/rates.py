"""A share with its uncertainty."""

from functools import cache

from patchgate.core.models.base import Model


class Rate(Model):
    """`low` and `high` bound the 95% Wilson interval."""

    count: int
    total: int
    low: float
    high: float

    @property
    def share(self) -> float | None:
        return self.count / self.total if self.total else None

    def overlaps(self, other: "Rate") -> bool:
        return self.low <= other.high and other.low <= self.high

    def __str__(self) -> str:
        if not self.total:
            return "-"
        interval = f"{self.low * 100:.0f}-{self.high * 100:.0f}"
        return f"{self.count}/{self.total} {self.share:.0%} ({interval})"


@cache
def compute_rate(count: int, total: int) -> Rate:
    if not total:
        return Rate(count=0, total=0, low=0, high=1)
    from scipy.stats import binomtest

    low, high = binomtest(count, total).proportion_ci(method="wilson")
    return Rate(count=count, total=total, low=round(float(low), 4), high=round(float(high), 4))
