"""What the hosts share that run `leadline hook` at the start and the end of each turn."""
