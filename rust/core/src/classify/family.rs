//! The list of likelihoods, and the one place where a name at run time becomes a [`Link`] type.

use serde::{Deserialize, Serialize};

use super::Link;

/// Evaluates `$body` with the type `$name` standing for the family's link, or else `$softmax`.
#[macro_export]
macro_rules! with_link {
    ($family:expr, $name:ident => $body:expr, $classes:pat => $softmax:expr) => {
        match $family {
            $crate::classify::Family::Logit => {
                type $name = $crate::classify::Logit;
                $body
            }
            $crate::classify::Family::Probit => {
                type $name = $crate::classify::Probit;
                $body
            }
            $crate::classify::Family::Softmax($classes) => $softmax,
        }
    };
}

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Family {
    Logit,
    Probit,
    /// With this many classes.
    Softmax(usize),
}

impl Family {
    pub fn classes(self) -> usize {
        with_link!(self, _L => 2, classes => classes)
    }

    pub(super) fn log_odds_per_unit(self) -> f64 {
        // The difference of two classes' coefficients has twice the variance of either.
        with_link!(self, L => L::LOG_ODDS_PER_UNIT, _ => std::f64::consts::SQRT_2)
    }
}
