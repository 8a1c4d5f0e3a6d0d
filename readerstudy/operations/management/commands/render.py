from argparse import ArgumentParser
from pathlib import Path
from typing import Any

from PIL import Image

from readerstudy.imaging.files import read_image
from readerstudy.imaging.hanging import hang
from readerstudy.library.sources import read_file
from readerstudy.operations.commands import ProductCommand


class Command(ProductCommand):
    help = "Write one image as a full-size PNG, as a reader first sees it."
    uses_database = False

    def add_arguments(self, parser: ArgumentParser) -> None:
        parser.add_argument("file", type=Path, metavar="FILE")
        parser.add_argument("out", type=Path, metavar="OUT.png")

    def handle(self, *, file: Path, out: Path, **options: Any) -> None:
        scan = read_image(read_file(file))
        side, view = scan.header.side, scan.header.view
        picture = Image.fromarray(scan.greyscale.render(hang(scan, side).pixels))
        picture.save(out, format="PNG", compress_level=1)
        document = {"file": str(out), "rows": picture.height, "columns": picture.width}
        self.report(document | {"side": side, "view": view}, f"Wrote {out}")
