from typing_extensions import disjoint_base

from fasttextcat._base.arrays import Floats

@disjoint_base
class Solver:
    def solve(self, tol: float, max_epochs: int, seed: int) -> tuple[Floats, bool, int]: ...
