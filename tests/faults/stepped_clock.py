"""`readerstudy`, with a clock that is an hour slow once the data folder has a file `stepped`."""

from datetime import timedelta

from django.utils import timezone

from readerstudy.cli import home_folder, main

if __name__ == "__main__":
    true_now, flag = timezone.now, home_folder() / "stepped"
    timezone.now = lambda: true_now() - timedelta(hours=flag.exists())
    main()
