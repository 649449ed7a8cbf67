"""The operator's pages. They parse and render; the operations are elsewhere."""
