"""Results in words, figures and pages. Only the modules that draw import Matplotlib."""
