"""What every form of AI output is read into."""

from dataclasses import dataclass

from numpy.typing import NDArray

from readerstudy.library.joining import Reference
from readerstudy.library.outlines import Outline


@dataclass(frozen=True, eq=False)
class Finding:
    """A score, a mark or a heatmap. Its reference names an image, a breast or an exam."""

    where: str
    """Begins a sentence, as “Row 5 of scores.csv” does."""
    reference: Reference
    score: float | None = None
    outline: Outline | None = None
    heatmap: NDArray | None = None
    """0 to 1, over the whole image as its file holds it."""
    is_clear: bool = False
    """The source says that it processed this, whether or not anything follows."""
    has_failed: bool = False

    @property
    def is_of_image(self) -> bool:
        return bool(self.reference.file or self.reference.view or self.outline) or (
            self.heatmap is not None
        )
