import argparse
import json
import sys
from importlib import import_module
from pkgutil import iter_modules

import benchmarks

# Imported on demand, so that one benchmark's libraries do not weigh on another.
MODULES = {
    each.name.replace("_", "-"): each.name
    for each in iter_modules(benchmarks.__path__)
    if not each.ispkg and each.name != "__main__"
}


def main() -> None:
    parser = argparse.ArgumentParser("python -m benchmarks")
    parser.add_argument("names", nargs="*", metavar="NAME", help=", ".join(MODULES))
    parser.add_argument("--json", action="store_true", help="include the raw measurements")
    options = parser.parse_args()
    if unknown := set(options.names) - set(MODULES):
        parser.error(f"no such benchmark: {', '.join(unknown)}")
    rows = [
        {"name": name, **import_module(f"benchmarks.{MODULES[name]}").measure()}
        for name in options.names or MODULES
    ]
    if options.json:
        sys.stdout.write(json.dumps(rows, indent=2) + "\n")
        return
    for row in rows:
        value = "not measured" if row["value"] is None else f"{row['value']:.3g} {row['unit']}"
        sys.stdout.write(f"{row['name']}: {value}\n")


main()
