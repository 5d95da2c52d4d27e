"""The errors that users see."""


class InputError(ValueError):
    """Bad usage or unreadable input. The message names the cause; commands exit with 2."""
