import argparse
import json
import sys
from importlib import import_module

# Imported on demand, so that one benchmark's libraries do not weigh on another.
MODULES = {"next-case": "next_case", "mrmc": "mrmc", "vitgemc": "vitgemc"}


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
        outcome = f"{row['value']:.1f}× the baseline" if row["value"] else row["baseline"]
        sys.stdout.write(f"{row['name']}: {row['median_seconds']:.3f} s, {outcome}\n")


main()
