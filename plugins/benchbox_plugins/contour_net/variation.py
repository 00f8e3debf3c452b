"""Random parameters of a synthetic shape: each family has its own values, and its members vary around them."""

import math
import random
from dataclasses import dataclass, replace
from typing import Self


@dataclass(frozen=True)
class ShapeSampler:
    """Draws the parameters of one member of a family.

    All members of a family get a `family_rng` with the same seed, so they draw the same typical values, provided that
    they ask in the same order. Each adds deviations from its own `member_rng`.
    """

    family_rng: random.Random
    member_rng: random.Random
    variability: float
    """A factor on all the member's deviations."""
    limb_thickness: float
    """A factor on the widths of all the member's limbs."""
    limb_length: float

    @classmethod
    def for_member(cls, family_seed: int, member_rng: random.Random) -> Self:
        variability = member_rng.uniform(0.3, 1.5)
        thickness, length = (member_rng.lognormvariate(0, spread * variability) for spread in (0.18, 0.15))
        return cls(random.Random(family_seed), member_rng, variability, thickness, length)

    def deviation(self, spread: float) -> float:
        return self.member_rng.gauss(0, spread * self.variability)

    def uniform(self, low: float, high: float, variation: float = 0.05) -> float:
        """Uniform over families. Members deviate by about the fraction `variation` of the range."""
        return self.family_rng.uniform(low, high) + self.deviation(variation * (high - low))

    def size(self, low: float, high: float, variation: float = 0.12) -> float:
        """Log-uniform over families. Members deviate by about the fraction `variation` of the value."""
        return math.exp(self.family_rng.uniform(math.log(low), math.log(high)) + self.deviation(variation))

    def normal(self, family_spread: float, member_spread: float) -> float:
        return self.family_rng.gauss(0, family_spread) + self.deviation(member_spread)

    def integer(self, low: int, high: int) -> int:
        """The same for all members; both ends are included."""
        return self.family_rng.randint(low, high)

    def chance(self, probability: float) -> bool:
        """The same for all members."""
        return self.family_rng.random() < probability

    def repeats(self, count: int, *, identical: bool = False) -> list[Self]:
        """Samplers for parts that repeat, such as a pair of legs. The parts vary separately, unless `identical`."""
        family_seed, member_seed = self.family_rng.random(), self.member_rng.random()
        return [
            replace(
                self,
                family_rng=random.Random(family_seed),
                member_rng=random.Random(member_seed) if identical else self.member_rng,
            )
            for _ in range(count)
        ]
