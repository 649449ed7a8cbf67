"""Repository context: source-backed facts in Barry Cache's formats, loaded in the smallest useful slice."""
