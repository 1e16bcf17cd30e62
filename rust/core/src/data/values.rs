//! A borrowed vector of any numeric type and stride, read as `f64`.

use std::ops::Range;

use ndarray::{ArrayBase, ArrayView1, Axis, Ix1, Slice, ViewRepr};

use crate::Result;
use crate::kernels::{Element, Upcoming, dispatch};

/// `ArrayView1` with its element type spelled out, which lets its lifetime shrink.
type View<'a, T> = ArrayBase<ViewRepr<&'a T>, Ix1, T>;

/// A boolean as NumPy stores it, where any byte but zero is true. Images often use 255.
#[derive(Clone, Copy)]
#[repr(transparent)]
pub struct Flag(u8);

impl Element for Flag {
    #[inline(always)]
    fn wide(self) -> f64 {
        self.0.min(1).into()
    }
}

macro_rules! define_values {
    ($($variant:ident($element:ty): $widen:expr),+) => {
        #[derive(Clone, Copy)]
        pub enum Values<'a> {
            $($variant(View<'a, $element>)),+
        }

        $(impl<'a> From<ArrayView1<'a, $element>> for Values<'a> {
            fn from(view: ArrayView1<'a, $element>) -> Self {
                Self::$variant(view)
            }
        })+

        impl Values<'_> {
            pub(crate) fn len(&self) -> usize {
                match self {
                    $(Self::$variant(view) => view.len()),+
                }
            }

            #[inline]
            pub(crate) fn get(&self, index: usize) -> f64 {
                match self {
                    $(Self::$variant(view) => $widen(view[index])),+
                }
            }

            /// Fills `out` with the values from `start` on, less `origin`.
            pub(crate) fn read(&self, start: usize, origin: f64, out: &mut [f64]) {
                match self {
                    $(Self::$variant(view) => read(view, start, origin, out, $widen)),+
                }
            }

            /// Fills `out` with the listed values, less `origin`.
            pub(crate) fn gather(&self, rows: &[usize], origin: f64, out: &mut [f64]) {
                let pairs = out.iter_mut().zip(rows);
                match self {
                    $(Self::$variant(view) => {
                        pairs.for_each(|(out, &row)| *out = $widen(view[row]) - origin)
                    }),+
                }
            }

            pub(crate) fn announce(&self, rows: Range<usize>, upcoming: &mut Upcoming) {
                match self {
                    $(Self::$variant(view) => if let Some(values) = view.as_slice() {
                        upcoming.push(&values[rows]);
                    }),+
                }
            }
        }
    };
}

define_values!(
    F64(f64): f64::from, F32(f32): f64::from,
    I64(i64): |value| value as f64, I32(i32): f64::from, I16(i16): f64::from, I8(i8): f64::from,
    U64(u64): |value| value as f64, U32(u32): f64::from, U16(u16): f64::from, U8(u8): f64::from,
    Bool(Flag): Flag::wide
);

impl<'a> From<&'a [f64]> for Values<'a> {
    fn from(values: &'a [f64]) -> Self {
        Self::F64(values.into())
    }
}

impl Values<'_> {
    pub(crate) fn to_vec(self) -> Vec<f64> {
        let mut values = vec![0.0; self.len()];
        self.read(0, 0.0, &mut values);
        values
    }

    pub(crate) fn ensure_usable(&self, argument: &str) -> Result<()> {
        (0..self.len()).try_for_each(|row| {
            super::ensure_usable(self.get(row), argument, || format!("row {row}"))
        })
    }
}

#[inline(always)]
fn read<T: Copy>(
    view: &ArrayView1<T>,
    start: usize,
    origin: f64,
    out: &mut [f64],
    widen: impl Fn(T) -> f64,
) {
    let rows = start..start + out.len();
    if let Some(values) = view.as_slice() {
        let values = &values[rows];
        dispatch!(|_simd| for (out, &value) in out.iter_mut().zip(values) {
            *out = widen(value) - origin;
        })
    } else {
        let values = view.slice_axis(Axis(0), Slice::from(rows));
        out.iter_mut().enumerate().for_each(|(row, out)| *out = widen(values[row]) - origin);
    }
}
