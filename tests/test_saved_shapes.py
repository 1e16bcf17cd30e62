"""A file with a right checksum, but arrays that do not fit one another, is refused on loading."""

import json
import zipfile

import numpy as np
import pytest

import bayesfast as bf
from bayesfast._saving.archive import _as_npy, _from_npy
from tests.fixtures import make
from tests.test_saving import rewrite

FILES = sorted(make.FOLDER.glob("format_*/*.bayesfast"))
SIZES = {"columns", "width", "classes", "n_features_in"}


def places(value, trail=()):
    """The keys that lead to each array and each size."""
    if isinstance(value, dict | list):
        for key, item in value.items() if isinstance(value, dict) else enumerate(value):
            yield from places(item, (*trail, key))
    elif str(value).startswith("arrays/") or (type(value) is int and trail[-1] in SIZES):
        yield trail


def other_shape(array, rng):
    if array.ndim == 0 or rng.random() < 0.15:
        return array[..., None]
    axis = rng.integers(array.ndim)
    length = array.shape[axis]
    length = rng.choice(sorted({0, max(length - 1, 0), length + 1, 2 * length} - {length}))
    return np.resize(array, (*array.shape[:axis], length, *array.shape[axis + 1 :]))


def damage(trail, rng, header, members):
    holder = header["fitted"]
    for key in trail[:-1]:
        holder = holder[key]
    value = holder[trail[-1]]
    if isinstance(value, str):
        members[value] = _as_npy(other_shape(_from_npy(members[value]), rng))
    else:
        holder[trail[-1]] = int(rng.choice([0, value - 1, value + 2, 2**62]))


@pytest.mark.parametrize("source", FILES, ids=lambda path: path.stem)
@pytest.mark.parametrize("is_fresh", [False, True], ids=["as kept", "as saved today"])
def test_a_file_with_an_odd_shape_is_refused_or_still_works(source, is_fresh, tmp_path):
    rows = json.loads(source.with_suffix(".json").read_text())["rows"]
    if is_fresh:
        make.fit(source.stem).save(source := tmp_path / "fresh")
    with zipfile.ZipFile(source) as archive:
        trails = list(places(json.loads(archive.read("model.json"))["fitted"]))
    rng, path, complaints = np.random.default_rng(int(is_fresh)), tmp_path / "model", []
    for trail in trails * 2:
        path.write_bytes(source.read_bytes())
        rewrite(path, lambda *parts, trail=trail: damage(trail, rng, *parts), seal=True)
        try:
            model = bf.load(path)
        except ValueError as error:
            complaints.append(str(error))
            continue
        # Nothing else fixes the number of draws, the rank of a root or the shape of a prior.
        assert {"draws", "root", "prior_precision", "arguments"} & set(trail), trail
        make.observe(model, rows)
    assert len(complaints) >= len(trails)
    assert all("is damaged" in complaint for complaint in complaints)
