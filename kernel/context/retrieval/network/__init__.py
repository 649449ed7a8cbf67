"""The small English sentence model that ships with Leadline. `scripts/sentence_model.py` makes its weights."""
