"""Names the host that a record came from. Records store its title, which is what people read."""


def host_id(title: str) -> str | None:
    """Returns the name that commands and JSON use, or None for a record that came from no host."""
    return title.lower().replace(" ", "-") or None


def with_host(name: str, title: str) -> str:
    """Adds the host to the name of an agent or of its work, unless that says it already."""
    return name if title in name else f"{name} ({title})"
