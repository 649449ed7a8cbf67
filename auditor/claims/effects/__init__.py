"""Works out what each tool call did or may have done, to what, and whether it worked."""
