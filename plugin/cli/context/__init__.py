"""Runs `leadline context`. It parses its own arguments, since its flags, errors and exit codes are Barry Cache's."""
