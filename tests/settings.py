"""The product's settings, in a data directory and a database that belong to this test run."""

import atexit
import os
import shutil
import tempfile

os.environ["IRMABOARD_HOME"] = tempfile.mkdtemp(prefix="irmaboard-tests-")
atexit.register(shutil.rmtree, os.environ["IRMABOARD_HOME"], ignore_errors=True)
os.environ["DATABASE_URL"] = os.environ.get("IRMABOARD_TEST_DATABASE_URL", "")
os.environ["IRMABOARD_S3_BUCKET"] = ""
os.environ["REDIS_URL"] = os.environ["IRMABOARD_URL"] = os.environ["EMAIL_URL"] = ""

from irmaboard.settings import *  # noqa: E402, F403
from irmaboard.settings import DATABASES, HOME  # noqa: E402

if not os.environ["DATABASE_URL"]:
    # A file, so that threads lock it as they do in production.
    DATABASES["default"]["TEST"] = {"NAME": str(HOME / "test.sqlite3")}
PASSWORD_HASHERS = ["django.contrib.auth.hashers.MD5PasswordHasher"]
