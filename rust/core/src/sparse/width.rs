//! A kernel's width parameter w, as a multiplier √w for each column.

use crate::Vector;
use crate::data::{Dataset, Spread};

#[derive(Clone, Copy)]
pub enum Width {
    Given(f64),
    /// 1/(d·v), where v is the variance of all the entries of X together.
    Pooled,
    /// 1/d, on standardised columns, where one that is mostly constant counts for less than one.
    Standardised,
}

impl Width {
    pub(super) fn multipliers(self, columns: &[Spread], data: &Dataset) -> Vector {
        let count = columns.len() as f64;
        let width = match self {
            Self::Given(width) => width,
            Self::Pooled => {
                let mean = columns.iter().map(|column| column.mean).sum::<f64>() / count;
                let square = |column: &Spread| column.deviation.hypot(column.mean - mean).powi(2);
                let total = columns.iter().map(square).sum::<f64>();
                if total > 0.0 { total.recip() } else { 1.0 }
            }
            Self::Standardised => return standardising(columns, data),
        };
        Vector::repeat(columns.len(), width.sqrt())
    }
}

/// Where only a share p of the rows leave a column's usual value, they lie 1/√p sds away, out of
/// every kernel's reach. So that column gets a variance of 2p, not 1, and all are scaled to sum to 1.
fn standardising(columns: &[Spread], data: &Dataset) -> Vector {
    let shares = unusual_shares(data);
    let variances = Vector::from_fn(columns.len(), |index, _| match columns[index].is_constant() {
        true => 0.0,
        false => (2.0 * shares[index]).clamp(f64::EPSILON, 1.0),
    });
    let total = variances.sum().max(f64::EPSILON);
    variances.map_with_location(|index, _, variance| {
        columns[index].multiplier(true) * (variance / total).sqrt()
    })
}

/// For each column, the share of the weight that is not at its commonest value, if that is under ½.
/// Zeros may not be stored, so they are counted apart from Boyer and Moore's vote among the rest.
fn unusual_shares(data: &Dataset) -> Vec<f64> {
    let mut votes = vec![(0.0, 0.0); data.x.columns()];
    each_nonzero(data, |column, value, weight| {
        let (leader, lead) = &mut votes[column];
        *lead += if value == *leader { weight } else { -weight };
        if *lead < 0.0 {
            (*leader, *lead) = (value, -*lead);
        }
    });
    let mut counts = vec![(0.0, 0.0); votes.len()];
    each_nonzero(data, |column, value, weight| {
        counts[column].0 += weight;
        counts[column].1 += if value == votes[column].0 { weight } else { 0.0 };
    });
    let total = data.weights.total;
    counts.iter().map(|&(nonzero, leading)| (total - leading).min(nonzero) / total).collect()
}

fn each_nonzero(data: &Dataset, mut visit: impl FnMut(usize, f64, f64)) {
    for row in 0..data.x.rows() {
        let weight = data.weights.get(row);
        data.x.each_entry(row, |column, value| {
            if value != 0.0 {
                visit(column, value, weight);
            }
        });
    }
}
