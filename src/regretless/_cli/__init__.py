"""The command line: parse, call, print.

Modules that declare flags import NumPy and the rest only inside functions, so that help is quick.
"""
