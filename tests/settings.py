import atexit
import os
import shutil
import tempfile

os.environ["READERSTUDY_HOME"] = tempfile.mkdtemp(prefix="readerstudy-tests-")
os.environ["READERSTUDY_DATABASE_URL"] = os.environ.get("TEST_DATABASE_URL", "")
os.environ["READERSTUDY_BROKER_URL"] = "memory://"
os.environ["READERSTUDY_URL"] = ""
atexit.register(shutil.rmtree, os.environ["READERSTUDY_HOME"], ignore_errors=True)

from readerstudy.settings import *  # noqa: E402, F403
from readerstudy.settings import DATABASES, HOME  # noqa: E402

PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
DATABASES["default"]["CONN_MAX_AGE"] = 0
if not os.environ["READERSTUDY_DATABASE_URL"]:
    # A file, as in use: threads cannot share an in-memory database faithfully.
    DATABASES["default"]["TEST"] = {"NAME": HOME / "test.sqlite3"}
