"""The small multilingual network that labels sentences. `scripts/reader/` trains it."""
