"""A report as plain blocks, so that the page, the HTML file and the DOCX cannot differ."""

import io
from collections.abc import Sequence
from dataclasses import dataclass, field

from matplotlib.figure import Figure

from evaluation.figures import svg_address


@dataclass(frozen=True)
class Heading:
    text: str
    kind = "heading"


@dataclass(frozen=True)
class Paragraph:
    text: str
    style: str = ""
    """`lead`, `note`, `warning` or none."""
    topic: str = ""
    """Set in bold before the text."""
    kind = "paragraph"


@dataclass(frozen=True)
class Bullets:
    items: Sequence[str]
    kind = "bullets"


@dataclass(frozen=True)
class Table:
    caption: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    """A cell's second line is set smaller. A short row's last cell spans the rest."""
    notes: Sequence[str] = ()
    is_prose: bool = False
    """Otherwise all columns but the first hold numbers."""
    kind = "table"

    def cells(self) -> list[list[tuple[str, str, int]]]:
        """Each cell's two lines and its span."""
        return [
            [
                (*cell.partition("\n")[::2], len(self.header) - at if at == len(row) - 1 else 1)
                for at, cell in enumerate(row)
            ]
            for row in self.rows
        ]


@dataclass(frozen=True)
class Picture:
    name: str
    """Its file's."""
    caption: str
    figure: Figure
    _saved: dict[str, bytes] = field(default_factory=dict)
    kind = "picture"

    def saved(self, extension: str) -> bytes:
        """As `svg`, `pdf` or a 300 dpi `png`."""
        if extension not in self._saved:
            buffer = io.BytesIO()
            undated = {"svg": {"Date": None}, "pdf": {"CreationDate": None}, "png": {}}
            self.figure.savefig(buffer, format=extension, dpi=300, metadata=undated[extension])
            # The layout is now settled, and working it out takes longer than drawing.
            self.figure.set_layout_engine(None)
            self._saved[extension] = buffer.getvalue()
        return self._saved[extension]

    @property
    def address(self) -> str:
        return svg_address(self.saved("svg"))


Block = Heading | Paragraph | Bullets | Table | Picture
