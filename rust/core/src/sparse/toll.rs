//! The least gain in log evidence for which a column is kept. One of d useless columns can gain
//! about log d, so plain evidence maximisation fits noise when the columns crowd the n rows.

/// With no more columns than this for each row, plain evidence maximisation is well calibrated.
const FEW_COLUMNS: f64 = 0.1;
/// The shares of a kernel's columns between which the toll rises from nothing to log n. Chosen so
/// that 95% intervals cover over 85% even when each column fits one row's noise and nothing else.
const FEW_KEPT: f64 = 0.06;
const MANY_KEPT: f64 = 0.18;

#[derive(Clone, Copy)]
pub enum Toll {
    Flat(f64),
    /// A kernel always has n columns, but a smooth one has few that differ. So the crowding is
    /// judged by how many are kept.
    Rising {
        observations: f64,
    },
}

impl Toll {
    /// Zero for tall data, rising to log d as d nears n.
    pub fn for_shape(columns: usize, observations: f64) -> Self {
        let crowding = ramp(columns as f64 / observations, FEW_COLUMNS, 1.0);
        Self::Flat(crowding * (columns.max(1) as f64).ln())
    }

    /// What the last of `count` kept columns must gain.
    pub fn of_last(self, count: usize) -> f64 {
        match self {
            Self::Flat(gain) => gain,
            Self::Rising { observations } => {
                let crowding = ramp(count as f64 / observations, FEW_KEPT, MANY_KEPT);
                crowding * observations.max(1.0).ln()
            }
        }
    }

    pub fn of_all(self, count: usize) -> f64 {
        (1..=count).map(|count| self.of_last(count)).sum()
    }
}

fn ramp(value: f64, start: f64, end: f64) -> f64 {
    ((value - start) / (end - start)).clamp(0.0, 1.0)
}
