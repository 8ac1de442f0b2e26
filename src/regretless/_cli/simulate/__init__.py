"""``regretless simulate``: continuous-time learners on Brownian gains or on a file."""
