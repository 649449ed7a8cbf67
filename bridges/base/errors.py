"""The errors that a user is meant to read."""


class LeadlineError(Exception):
    """Bad input or a refusal. The message names the cause and the fix, and every interface shows it unchanged."""


class NotFoundError(LeadlineError):
    """The thing that was asked for does not exist."""
