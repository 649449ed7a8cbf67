"""The errors that a Beads tracker raises."""

from leadline.bridges.base.errors import LeadlineError, NotFoundError


class BeadsError(LeadlineError):
    """bd is missing, slow or broken, or a write had no effect. An empty tracker is never an error."""


class TaskNotFoundError(BeadsError, NotFoundError):
    """bd works, and has no task with exactly this id."""
