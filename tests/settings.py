import atexit
import os
import shutil
import tempfile

for name in [name for name in os.environ if name.startswith("READERSTUDY_")]:
    del os.environ[name]
os.environ["READERSTUDY_HOME"] = tempfile.mkdtemp(prefix="readerstudy-tests-")
os.environ["READERSTUDY_DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
# Tests move the clock by days without meaning anybody to be signed out.
os.environ["READERSTUDY_IDLE_MINUTES"] = "20160"
# As `readerstudy` itself does: spinning threads slow torch severalfold beside other tests.
os.environ["OMP_WAIT_POLICY"] = "PASSIVE"
atexit.register(shutil.rmtree, os.environ["READERSTUDY_HOME"], ignore_errors=True)

from readerstudy.settings import *  # noqa: E402, F403
from readerstudy.settings import DATABASES, HOME  # noqa: E402

CELERY_BROKER_URL = "memory://"
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
DATABASES["default"]["CONN_MAX_AGE"] = 0
if not os.environ["READERSTUDY_DATABASE_URL"]:
    # A file, as in use: threads cannot share an in-memory database faithfully.
    DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}
