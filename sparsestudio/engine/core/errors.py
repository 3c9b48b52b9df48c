"""The error that users can put right, and the sentence that is shown for any failure."""


class InputError(ValueError):
    """Something that the user can put right. The message is one sentence naming the cause."""


def explain(error: BaseException) -> str:
    """The sentence that the window and the command line show for a failure."""
    if isinstance(error, InputError):
        return str(error)
    if isinstance(error, MemoryError):
        return "There is not enough memory for this; close other images or programs."
    if isinstance(error, OSError) and error.strerror:
        return f"{error.strerror}: {error.filename}" if error.filename else f"{error.strerror}."
    return f"Unexpected {type(error).__name__}: {error}"
