"""Public datasets as they are downloaded. Each module turns one's label files into our labels."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from readerstudy.library.labels import LabelSheet
from readerstudy.library.layouts import cbis_ddsm, cmmd, inbreast, mias, rsna, vindr
from readerstudy.library.sources import SourceFile


@dataclass(frozen=True)
class Layout:
    name: str
    recognises: Callable[[bytes], bool]
    read: Callable[[Sequence[SourceFile], Sequence[SourceFile]], LabelSheet]
    """From the label files that it recognised, and all of the import's files."""


LAYOUTS = (
    Layout("CBIS-DDSM", cbis_ddsm.recognises, cbis_ddsm.read),
    Layout("CMMD", cmmd.recognises, cmmd.read),
    Layout("INbreast", inbreast.recognises, inbreast.read),
    Layout("mini-MIAS", mias.recognises, mias.read),
    Layout("RSNA", rsna.recognises, rsna.read),
    Layout("VinDr-Mammo", vindr.recognises, vindr.read),
)
