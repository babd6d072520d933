"""Tries patches, and probes functions that were compiled unwatched, in a confined child process."""

from jaxdoctor.trial.job import Limits
from jaxdoctor.trial.supervisor import Trial, without_trial

__all__ = ["Limits", "Trial", "without_trial"]
