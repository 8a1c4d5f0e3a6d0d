class InputError(ValueError):
    """Something a user supplied or asked for cannot be used. The message tells them why."""


class NotEstimableError(InputError):
    """The data are valid but too few for the quantity asked for."""
