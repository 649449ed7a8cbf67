"""What the model can do. A tool is one file here and one row in the registry."""
