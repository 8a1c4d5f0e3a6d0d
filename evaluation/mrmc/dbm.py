"""The Dorfman-Berbaum-Metz analysis of jackknife pseudovalues.

Its mean squares are linear in the Obuchowski-Rockette covariances (Hillis et al., Stat Med 2005),
so no pseudovalue is formed. The tests differ only with readers fixed, where cases give the df.
"""

import numpy as np

from evaluation.mrmc.obuchowski_rockette import ObuchowskiRockette
from evaluation.mrmc.reads import Floats


class DorfmanBerbaumMetz(ObuchowskiRockette):
    def error_term(self, readers: float) -> tuple[Floats, Floats]:
        variance, df = super().error_term(readers)
        if self.inference == "frrc":
            df = np.asarray(max(len(self.used) - 1, 1) * (self.cases - 1))
        return variance, df

    def mean_squares(self) -> dict[str, float]:
        var, cov1, cov2, cov3 = map(float, self.covariances.averages)
        other_arms, other_readers = len(self.used) - 1, int(self.used[0].sum()) - 1
        squares = super().mean_squares()
        squares["C"] = var + other_arms * cov1 + other_readers * (cov2 + other_arms * cov3)
        if other_arms:
            squares["TC"] = var - cov1 + other_readers * (cov2 - cov3)
        if other_readers:
            squares["RC"] = var - cov2 + other_arms * (cov1 - cov3)
        if other_arms and other_readers:
            squares["TRC"] = var - cov1 - cov2 + cov3
        return {source: self.cases * square for source, square in squares.items()}

    def components(self) -> dict[str, float]:
        found = ObuchowskiRockette(
            self.values, self.covariances, self.inference, self.cases
        ).components()
        if "VarTR" not in found:
            return {}
        var, cov1, cov2, cov3 = (self.cases * float(each) for each in self.covariances.averages)
        return {
            "VarR": found["VarR"],
            "VarC": cov3,
            "VarTR": found["VarTR"],
            "VarTC": cov2 - cov3,
            "VarRC": cov1 - cov3,
            "VarErr": var - cov1 - cov2 + cov3,
        }
