"""`leadline demo`: a walk-through in a scratch home, and sample data for the portal."""
