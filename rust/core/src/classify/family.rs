//! The list of likelihoods, and the one place where a name at run time becomes a type.

use serde::{Deserialize, Serialize};

use super::single::Response;

/// Evaluates `$body` with the type `$name` standing for the family's link, if it has two classes.
#[macro_export]
macro_rules! with_link {
    ($family:expr, $name:ident => $body:expr, $($rest:tt)+) => {
        match $family {
            $crate::classify::Family::Logit => {
                type $name = $crate::classify::Logit;
                $body
            }
            $crate::classify::Family::Probit => {
                type $name = $crate::classify::Probit;
                $body
            }
            $($rest)+
        }
    };
}

/// The same for any [`Response`]. One that is not a link gets its arm here.
macro_rules! with_response {
    ($family:expr, $name:ident => $body:expr, $classes:pat => $softmax:expr) => {
        $crate::with_link!(
            $family,
            $name => $body,
            $crate::classify::Family::Softmax($classes) => $softmax,
        )
    };
}
pub(super) use with_response;

#[derive(Clone, Copy, PartialEq, Serialize, Deserialize)]
pub enum Family {
    Logit,
    Probit,
    /// With this many classes.
    Softmax(usize),
}

impl Family {
    /// How many linear predictors are fitted.
    pub(super) fn predictors(self) -> usize {
        with_response!(self, _R => 1, classes => classes - 1)
    }

    pub(super) fn log_odds_per_unit(self) -> f64 {
        // The difference of two classes' coefficients has twice the variance of either.
        with_response!(self, R => R::SCALE, _ => std::f64::consts::SQRT_2)
    }
}
