"""Errors that several readers raise. ``place`` reads like "y" or "column 'age' of X"."""


def missing_value(place: str, row: object) -> ValueError:
    return ValueError(
        f"Input {place} contains NaN or a missing value in row {row} (counting from 0). "
        "Drop such rows or fill them in; a missing category can be given a level of its own."
    )


def complex_data(place: str) -> ValueError:
    return ValueError(
        f"Complex data not supported in {place}. Pass the real and imaginary parts separately."
    )


def temporal_data(place: str, dtype: object) -> TypeError:
    return TypeError(
        f"Input {place} holds dates, times or durations ({dtype}). Convert it to a number, such "
        "as days since a start date, or to a category, such as the month."
    )


def unsupported_type(place: str, dtype: object) -> TypeError:
    return TypeError(
        f"Input {place} has the unsupported type {dtype}. Convert it to numbers, booleans, text "
        "or categories, with one plain value in each row."
    )
