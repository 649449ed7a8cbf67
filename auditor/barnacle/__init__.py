"""Taking over from Barnacle, the plugin that Leadline replaces."""
