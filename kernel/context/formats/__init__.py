"""Reading and judging the files of `docs/context/` and `.context-state/`."""
