"""The job queue. The database row is the job, and Celery only wakes workers."""
