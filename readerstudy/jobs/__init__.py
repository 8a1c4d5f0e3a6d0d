"""Background work. The job row is the truth; Celery only delivers its number."""
