"""Calls a function within the site. Takes its dotted path and its arguments, and prints JSON."""

import json
import os
import sys

import django
from django.utils.module_loading import import_string

os.environ["DJANGO_SETTINGS_MODULE"] = "readerstudy.settings"
django.setup()
import_string("readerstudy.operations.starting.prepare")()
json.dump(import_string(sys.argv[1])(**json.loads(sys.argv[2])), sys.stdout, default=str)
