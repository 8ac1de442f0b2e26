"""Games with private types: their model, their checker and their learners."""
