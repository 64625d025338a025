"""The one error that users are meant to see."""


class LevergateError(Exception):
    """Bad input. The message says what is wrong, where, and what to do; no traceback is shown."""
