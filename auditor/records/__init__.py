"""The types that are stored or configured. They do no input or output."""
