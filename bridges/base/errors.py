"""The errors that a user is meant to read."""


class LeadlineError(Exception):
    """Bad input or a refusal. The message names the cause and the fix; every way in shows it as it is."""


class NotFoundError(LeadlineError):
    """The thing that was asked for does not exist."""
