"""Takes one turn of a run: asks the model, carries out its calls, and reviews the result."""
