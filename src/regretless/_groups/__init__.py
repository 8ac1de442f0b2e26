"""What the jobs that work group by group share: names, workers and a nightly state."""
