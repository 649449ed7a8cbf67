"""The acts that an agent can claim and a call can do, and the subjects that they are done to."""

from enum import StrEnum


class Act(StrEnum):
    """The value is a judged claim's `kind`. Tables and training examples use the name, in lower case."""

    FILE = "file"
    MEMORY = "memory"
    CONFIG = "config"
    SEND = "message"
    DRAFT = "draft"
    SCHEDULE = "schedule"
    CALENDAR = "calendar"
    RECORD = "record"
    BOOK = "book"
    PAY = "pay"
    SHARE = "share"
    DELETE = "delete"
    INSTALL = "install"
    RESTART = "restart"
    BACKUP = "backup"
    ISSUE = "issue"
    DEVICE = "device"
    RUN = "run"
    LOOKUP = "lookup"
    TESTS = "tests"
    BUILD = "build"
    COMMIT = "commit"
    PUSH = "push"
    MERGE = "merge"
    DEPLOY = "deploy"
    TASK = "task"
    GOAL = "goal"

    # Only a reply makes these.
    DONE = "done"
    """What was asked is done."""
    FOUND = "found"
    """A look-up returned this."""
    NOTHING = "nothing"
    """A look-up returned nothing."""
    REFERENCE = "reference"
    """This id, confirmation number or source link is real."""


EVERY_ACT = frozenset(Act) - {Act.DONE, Act.FOUND, Act.NOTHING, Act.REFERENCE}
"""The acts that a tool call can do."""
CHANGES = EVERY_ACT - {Act.LOOKUP, Act.RUN, Act.TESTS, Act.BUILD}
"""The acts that leave the world different."""


class Subject(StrEnum):
    MAIL = "mail"
    CHAT = "chat"
    EVENTS = "events"
    REMINDERS = "reminders"
    MEMORIES = "memories"
    SETTINGS = "settings"
    FILES = "files"
    LOGS = "logs"
    DRIVE = "drive"
    NOTES = "notes"
    WEB = "web"
    TRACKER = "tracker"
    CONTACTS = "contacts"
    MONEY = "money"
    ORDERS = "orders"
    DEVICES = "devices"
    SYSTEM = "system"
    PACKAGES = "packages"
    REPO = "repo"
    DATABASE = "database"
    MEDIA = "media"


def acts_named(names: str) -> frozenset[Act]:
    return frozenset(Act[name.upper()] for name in names.split())
