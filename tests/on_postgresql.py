"""`python -m tests.on_postgresql COMMAND` runs tests with a throwaway PostgreSQL server."""

import os
import subprocess
import sys

from benchmarks.harness.services import Postgres

if __name__ == "__main__":
    with Postgres() as postgres:
        finished = subprocess.run(
            sys.argv[1:], env=os.environ | {"TEST_DATABASE_URL": postgres.url()}
        )
    sys.exit(finished.returncode)
