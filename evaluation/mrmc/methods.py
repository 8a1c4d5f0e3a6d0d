"""The methods on offer, and which of them suit a figure of merit and a design."""

from dataclasses import dataclass
from functools import cached_property

from evaluation.errors import InputError, NotEstimableError
from evaluation.mrmc.catalogue import FIGURES_OF_MERIT, Measured
from evaluation.mrmc.covariances import Covariances
from evaluation.mrmc.dbm import DorfmanBerbaumMetz
from evaluation.mrmc.design import CROSSED, Design
from evaluation.mrmc.fit import Fit
from evaluation.mrmc.obuchowski_rockette import ObuchowskiRockette
from evaluation.mrmc.reads import Flags
from evaluation.mrmc.ustatistics import Products, UStatistics

METHODS = {"or": "Obuchowski-Rockette", "dbm": "Dorfman-Berbaum-Metz", "ustat": "U-statistics"}
COVARIANCES = {"jackknife": "jackknife", "delong": "DeLong", "unbiased": "unbiased"}


@dataclass(frozen=True)
class Fitter:
    """Fits any method to one set of measurements, sharing the work between them."""

    measured: Measured
    fom: str
    inference: str

    @cached_property
    def design(self) -> Design:
        return Design.of(self.measured.reads.present)

    def obstacle(self, method: str, covariance: str) -> str | None:
        """Why this combination is not defined, if it is not."""
        figure = FIGURES_OF_MERIT[self.fom]
        if method == "dbm" and covariance != "jackknife":
            return "The DBM method is built on the jackknife."
        if method == "ustat" and covariance != "unbiased":
            return "U-statistics have their own, unbiased covariance."
        if method == "ustat" and self.inference != "rrrc":
            return "U-statistics take readers and cases as random. Use the OR method to fix either."
        if covariance == "delong" and self.fom != "auc":
            return "DeLong’s covariance is for the empirical AUC alone. Use the jackknife."
        if covariance == "unbiased" and not figure.is_u_statistic:
            return f"{figure.label} is not a U-statistic here. Use the OR method and the jackknife."
        return None

    def fit(self, method: str, covariance: str) -> Fit:
        if reason := self.obstacle(method, covariance):
            raise InputError(reason)
        reads, merit = self.measured.reads, self.measured.merit
        if method == "ustat":
            self._require_every_arm(merit.fewest_cases > 0, "")
            return UStatistics(self._products, reads.arms)

        used = merit.usable(in_every_arm=not self.design.readers_in_arm)
        unpaired = (merit.fewest_cases > 0).any(axis=1).all()
        hint = unpaired and FIGURES_OF_MERIT[self.fom].is_u_statistic
        self._require_every_arm(used, " U-statistics do not need that." if hint else "")
        present = reads.present[used]
        was_read = present.any(axis=0)
        if covariance == "unbiased":
            covariances = Covariances.from_matrix(self._products.covariance_matrix(), used)
        elif covariance == "delong":
            covariances = Covariances.delong(merit.shifts, used, reads)
        else:
            shifts = merit.shifts if was_read.all() else merit.shifts[..., was_read]
            covariances = Covariances.jackknife(shifts, used)
        if method == "dbm" and (self.design.readers_in_arm or not present[:, was_read].all()):
            raise NotEstimableError(
                f"The DBM method needs a {CROSSED} design, and this one is “{self.design.name}”. "
                "The OR method extends it to any design."
            )
        model = DorfmanBerbaumMetz if method == "dbm" else ObuchowskiRockette
        return model(
            merit.values, covariances.under(self.design), self.inference, int(was_read.sum())
        )

    @cached_property
    def _products(self) -> Products:
        if self.measured.scores is None:
            return Products.of_ratings(self.measured.reads)
        return Products.of_scores(self.measured.scores)

    def _require_every_arm(self, used: Flags, hint: str) -> None:
        if not used.any(axis=1).all():
            label, arms = FIGURES_OF_MERIT[self.fom].label, ", ".join(self.measured.reads.arms)
            raise NotEstimableError(
                f"No reader has the reads that {label} needs in every arm ({arms}).{hint}"
            )
