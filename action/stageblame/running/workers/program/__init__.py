"""What runs in the user's interpreter: the standard library alone, on Python 3.9 or later.

It is loaded under a private name, so its modules import each other by relative imports only.
"""
