"""The small English sentence model that ships with Leadline. `scripts/sentence_model/` makes its weights."""
