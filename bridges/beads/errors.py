"""What can go wrong with a tracker."""

from leadline.bridges.base.errors import LeadlineError, NotFoundError


class BeadsError(LeadlineError):
    """bd is missing, slow or broken, or a write did not take. Never the same as having no tasks."""


class TaskNotFoundError(BeadsError, NotFoundError):
    """bd works, and has no task with exactly this id."""
