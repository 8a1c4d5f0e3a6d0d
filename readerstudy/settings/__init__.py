"""Settings. Everything works unconfigured; `docs/deployment.md` lists what can be set."""

from readerstudy.settings.application import *  # noqa: F403
from readerstudy.settings.security import *  # noqa: F403
from readerstudy.settings.services import *  # noqa: F403
