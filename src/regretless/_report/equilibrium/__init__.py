"""What ``solve`` shows: sentences and tables, figures, and the page."""
