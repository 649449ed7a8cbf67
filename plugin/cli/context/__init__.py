"""`leadline context ...`. Its flags, errors and exit codes are Barry Cache's, so it reads its own arguments."""
