"""Class labels, as indices into the sorted classes."""

import numpy as np

from . import errors
from .arrays import as_numbers
from .column import Categories, factorize, read_objects
from .matrix import Array
from .vectors import open_vector


def learn_labels(y: object) -> tuple[Array, Array]:
    """The sorted classes that occur in y, and each row's index into them (perhaps as a bool)."""
    labels = open_vector(y, "y")
    if isinstance(labels, Categories):
        return _code_categories(labels)
    if labels.dtype.kind in "OT":
        return _code_objects(labels.astype(object, copy=False))
    if labels.dtype.kind in "SU":
        if (coded := _code_two_classes(labels)) is not None:
            return coded
        classes, codes = _code_categories(factorize(labels.tolist()))
        return classes.astype(labels.dtype), codes
    return _code_numbers(as_numbers(labels, "y"))


def read_labels(y: object, classes: Array) -> Array:
    """Each row's index into ``classes``."""
    found, codes = learn_labels(y)
    labels = Categories(found.tolist(), codes)
    code_of = {label: code for code, label in enumerate(classes.tolist())}
    for code, label in enumerate(labels.values):
        if label not in code_of:
            raise ValueError(
                f"y has the label {label!r} in row {np.argmax(codes == code)}, which is not among "
                f"the classes {classes.tolist()}."
            )
    return labels.recoded([code_of[label] for label in labels.values])


def join_classes(first: Array, second: Array) -> Array:
    """The sorted classes of two sets of rows together."""
    try:
        sorted([*first.tolist(), *second.tolist()])  # or NumPy would turn numbers into text
    except TypeError as error:
        raise ValueError(f"Unknown label type: y mixes kinds of label ({error}).") from error
    return np.union1d(first, second)


def read_stream_classes(classes: object, known: Array | None) -> Array:
    """The sorted classes of a stream, from its first call on."""
    if classes is None:
        if known is None:
            raise ValueError("classes must be passed on the first call to partial_fit.")
        return known
    given = learn_labels(classes)[0]
    if known is not None and given.tolist() != known.tolist():
        raise ValueError(f"classes is {given.tolist()}, but earlier it was {known.tolist()}.")
    return given if known is None else known


def _code_two_classes(labels: Array) -> tuple[Array, Array] | None:
    """Classes and codes from two comparisons, or None if there are more than two classes."""
    if len(labels) == 0:
        return labels.copy(), np.empty(0, bool)
    is_first = labels == labels[0]
    n_first = np.count_nonzero(is_first)
    if n_first == len(labels):
        return labels[:1].copy(), ~is_first
    other = is_first.argmin()
    is_other = labels == labels[other]
    if n_first + np.count_nonzero(is_other) < len(labels):
        return None
    if labels[0] < labels[other]:
        return labels[[0, other]], is_other
    return labels[[other, 0]], is_first


def _code_numbers(labels: Array) -> tuple[Array, Array]:
    coded = _code_two_classes(labels)
    classes = np.unique(labels) if coded is None else coded[0]
    _check_discrete(classes, labels)
    return coded or (classes, np.searchsorted(classes, labels))


def _check_discrete(classes: Array, labels: Array) -> None:
    if classes.dtype.kind != "f":
        return
    if np.isnan(classes).any():
        raise errors.missing_value("y", np.isnan(labels).argmax())
    if np.isinf(classes).any():
        raise ValueError(f"Input y contains infinity in row {np.isinf(labels).argmax()}.")
    if (classes != np.trunc(classes)).any():
        row = np.argmax(labels != np.trunc(labels))
        raise ValueError(
            f"Unknown label type: continuous. y holds {labels[row]} in row {row}, but a classifier "
            "expects discrete classes. For a continuous target, use a regressor."
        )


def _code_objects(labels: Array) -> tuple[Array, Array]:
    try:
        column = read_objects(labels, "y")
    except TypeError as error:
        raise ValueError(f"Unknown label type: {error}") from error
    if isinstance(column, Categories):
        return _code_categories(column)
    return _code_numbers(column.joined())


def _code_categories(labels: Categories) -> tuple[Array, Array]:
    occurring = {
        value for value, occurs in zip(labels.values, labels.occurring(), strict=True) if occurs
    }
    try:
        classes = sorted(occurring)
    except TypeError as error:
        raise ValueError(f"Unknown label type: y mixes kinds of label ({error}).") from error
    code_of = {label: code for code, label in enumerate(classes)}
    codes = labels.recoded([code_of.get(value, -1) for value in labels.values])
    if not all(isinstance(label, int | float) for label in classes):
        return np.array(classes, dtype=object), codes
    numbers = np.array(classes)
    _check_discrete(numbers, numbers[codes])
    return numbers, codes
