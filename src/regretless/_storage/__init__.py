"""What outlives a process: saved objects, and the stores of decisions."""
