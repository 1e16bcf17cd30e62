//! `bayesfast._core`: converts arguments, releases the GIL and maps errors. No mathematics.

#[cfg(target_os = "linux")]
mod allocator;
mod classify;
mod discriminant;
mod draws;
mod family;
mod gibbs;
mod host;
mod input;
mod leave_out;
mod linear;
mod mcmc;
mod metropolis;
mod output;
mod posterior;
mod questions;
mod sparse;
mod summary;
mod threads;
mod turns;

use pyo3::prelude::*;

#[pymodule]
mod _core {
    use super::*;
    #[pymodule_export]
    use crate::classify::Classifier;
    #[pymodule_export]
    use crate::discriminant::{ClassSummaries, Discriminant};
    #[pymodule_export]
    use crate::draws::{
        gaussian_of_draws, mixture_intervals, mixture_log_densities, predict_draws,
        quantiles_of_draws,
    };
    #[pymodule_export]
    use crate::family::{
        Family, class_probabilities, class_probabilities_of_draws, most_probable_classes,
        probabilities,
    };
    #[pymodule_export]
    use crate::gibbs::{approximate_shrinkage, sample_ridge, sample_shrinkage, sample_spike_slab};
    #[pymodule_export]
    use crate::host::ensure_room;
    #[pymodule_export]
    use crate::input::is_in_order;
    #[pymodule_export]
    use crate::leave_out::{
        leave_out_labels, log_likelihoods_of_labels, log_likelihoods_of_numbers, tally,
    };
    #[pymodule_export]
    use crate::linear::{LinearModel, LinearPosterior, LinearSettings};
    #[pymodule_export]
    use crate::mcmc::diagnose;
    #[pymodule_export]
    use crate::metropolis::metropolis_hastings;
    #[pymodule_export]
    use crate::posterior::Gaussian;
    #[pymodule_export]
    use crate::questions::{Answer, Question};
    #[pymodule_export]
    use crate::sparse::{
        Kernel, average_log_odds, fit_ard, fit_relevance_vectors, missed_variances, take_transposed,
    };
    #[pymodule_export]
    use crate::summary::Summary;

    /// The name of the SIMD instruction set in use.
    #[pyfunction]
    fn instruction_set() -> &'static str {
        bayesfast_core::kernels::instruction_set()
    }

    #[pymodule_init]
    fn init(module: &Bound<'_, PyModule>) -> PyResult<()> {
        bayesfast_core::parallel::set_interrupt_hook(host::check_signals);
        module.add("__version__", env!("CARGO_PKG_VERSION"))
    }
}
