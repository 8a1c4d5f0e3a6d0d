"""Reference data, which is read in place because most of it may not be redistributed."""

import os
from pathlib import Path

_BESIDE_CHECKOUT = Path(__file__).resolve().parents[3] / "shared" / "data"
REFERENCE_DATA = Path(os.environ.get("REFERENCE_DATA", _BESIDE_CHECKOUT))
