"""One module a library. Each function takes the data and returns a `Trial`.

What a function does before it returns is set-up and is not timed. Only child processes import
these modules, so a library that is missing costs its own rows and nothing else.
"""
