//! How arrays are saved: `{dtype, shape, data}`, with the data as little-endian bytes in column
//! order. Use as `#[serde(with = "crate::stored")]`.

use serde::de::Error;
use serde::{Deserialize, Deserializer, Serialize, Serializer};

use crate::{Matrix, Vector};

#[derive(Serialize, Deserialize)]
pub struct Array {
    dtype: String,
    shape: Vec<usize>,
    #[serde(with = "serde_bytes")]
    data: Vec<u8>,
}

impl Array {
    fn new(
        dtype: &str,
        shape: &[usize],
        values: impl Iterator<Item = [u8; 8]>,
    ) -> crate::Result<Self> {
        let count: usize = shape.iter().product();
        crate::ensure_room(2.0 * count as f64, || format!("saving an array of {count} numbers"))?;
        let data = values.collect::<Vec<_>>().into_flattened();
        Ok(Self { dtype: dtype.into(), shape: shape.into(), data })
    }

    /// The elements, if the type, the number of axes and the length are all as they should be.
    fn elements(&self, dtype: &str, axes: usize) -> Option<impl Iterator<Item = [u8; 8]>> {
        let bytes = self.shape.iter().try_fold(8_usize, |size, &axis| size.checked_mul(axis))?;
        let intact = self.dtype == dtype && self.shape.len() == axes && bytes == self.data.len();
        intact.then(|| self.data.as_chunks().0.iter().copied())
    }
}

/// A saved object, whose parts a file could give any sizes.
pub trait Shaped {
    /// Whether its parts agree with one another, and with X of so many columns.
    fn has_columns(&self, columns: usize) -> bool;
}

pub trait Stored: Sized {
    fn to_array(&self) -> crate::Result<Array>;
    fn from_array(array: &Array) -> Option<Self>;
}

impl Stored for Matrix {
    fn to_array(&self) -> crate::Result<Array> {
        Array::new("<f8", &[self.nrows(), self.ncols()], self.iter().map(|x| x.to_le_bytes()))
    }

    fn from_array(array: &Array) -> Option<Self> {
        let values = array.elements("<f8", 2)?.map(f64::from_le_bytes).collect();
        Some(Self::from_vec(array.shape[0], array.shape[1], values))
    }
}

impl Stored for Vec<f64> {
    fn to_array(&self) -> crate::Result<Array> {
        Array::new("<f8", &[self.len()], self.iter().map(|x| x.to_le_bytes()))
    }

    fn from_array(array: &Array) -> Option<Self> {
        Some(array.elements("<f8", 1)?.map(f64::from_le_bytes).collect())
    }
}

impl Stored for Vector {
    fn to_array(&self) -> crate::Result<Array> {
        self.data.as_vec().to_array()
    }

    fn from_array(array: &Array) -> Option<Self> {
        Vec::from_array(array).map(Self::from_vec)
    }
}

impl Stored for Vec<usize> {
    fn to_array(&self) -> crate::Result<Array> {
        Array::new("<u8", &[self.len()], self.iter().map(|&x| (x as u64).to_le_bytes()))
    }

    fn from_array(array: &Array) -> Option<Self> {
        array.elements("<u8", 1)?.map(|bytes| u64::from_le_bytes(bytes).try_into().ok()).collect()
    }
}

pub fn serialize<S: Serializer>(value: &impl Stored, serializer: S) -> Result<S::Ok, S::Error> {
    value.to_array().map_err(serde::ser::Error::custom)?.serialize(serializer)
}

pub fn deserialize<'de, T: Stored, D: Deserializer<'de>>(deserializer: D) -> Result<T, D::Error> {
    T::from_array(&Array::deserialize(deserializer)?)
        .ok_or_else(|| D::Error::custom("an array's type, shape and length do not agree"))
}
