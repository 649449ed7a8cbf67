"""What the importers of all hosts share, to turn stored history into turns."""
