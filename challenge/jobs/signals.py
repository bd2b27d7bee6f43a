"""Signals of the job life cycle."""

from django.dispatch import Signal

#: Sent with the argument `job`, in the transaction in which the job fails permanently.
job_failed = Signal()
