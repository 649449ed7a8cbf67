"""One module per kind of evidence; `registry` lists them."""
