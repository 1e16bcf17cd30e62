//! Gibbs sampling for y ~ N(Xβ, σ²), βⱼ ~ N(0, σ²τ²wⱼ) and p(σ²) ∝ 1/σ².
//!
//! Every step sweeps the columns, moving wⱼ with βⱼ integrated out, and then moves τ together with
//! the coefficients that the prior dominates. Those moves cost O(d·min(n, d)), but correlated
//! columns stall them. So at intervals that balance the two costs, τ moves with β and σ integrated
//! out, and both are drawn afresh; and under heavy tails, [`Pairs`] of such columns move together.

use super::Columns;
use super::conditional::Weighted;
use super::driver::{self, Gibbs, Run};
use super::hidden::hidden_variances;
use super::pairs::{PARTNERS, Pairs};
use super::prior::{Global, Local, ShrinkagePrior};
use super::random::{accepts, noise_scale, normal, slice};
use crate::Result;
use crate::kernels::{add_scaled, dot};
use crate::linear::{Reduced, Summary};
use crate::mcmc::{Plan, Stream, ensure_draws_fit};

const TARGET_ACCEPTANCE: f64 = 0.4;

pub fn sample_shrinkage(
    summary: &Summary,
    columns: Columns,
    prior: ShrinkagePrior,
    plan: &Plan,
) -> Result<Run> {
    ensure_draws_fit(plan, summary.columns + 1)?;
    let problem = Reduced::about_zero(summary, columns.intercept, columns.standardize)?;
    let (local, global) = prior.parts(&problem);
    let (height, width) = (problem.rows.nrows() as f64, problem.columns() as f64);
    let size = if problem.gram.is_some() { width } else { height };
    // Once the kernel of wide data is formed, more proposals of τ cost little.
    let proposals = if problem.gram.is_some() { 1 } else { 4 };
    let factors = (1 + proposals) as f64 * size * size * (size / 100.0 + 1.5);
    let joint_work =
        factors + if problem.gram.is_some() { 0.0 } else { size * size * width / 40.0 };
    crate::ensure_room(plan.chains as f64 * size * (4.0 * size + width), || "the chains".into())?;
    let sweep_work = 1000.0 + width * (70.0 + 0.2 * height);
    let period = (joint_work / sweep_work).ceil() as usize;
    // Only heavy tails make correlated columns compete for one effect.
    let pairs =
        if matches!(local, Local::Laplace) { Pairs::default() } else { Pairs::new(&problem)? };
    let hidden = hidden_variances(&problem)?;
    let sampler =
        Shrinkage { problem, local, global, pairs, hidden, proposals, period, sweep_work };
    driver::run(&sampler, plan)
}

struct Shrinkage {
    problem: Reduced,
    local: Local,
    global: Global,
    pairs: Pairs,
    /// The variances τ²wⱼ to start from, if the usual ones would miss signal.
    hidden: Option<Vec<f64>>,
    /// Proposals of τ in each joint move.
    proposals: usize,
    /// Steps from one joint move to the next.
    period: usize,
    sweep_work: f64,
}

pub(super) struct State {
    pub coefficients: Vec<f64>,
    /// t − Aβ
    pub errors: Vec<f64>,
    pub locals: Vec<f64>,
    pub scale: f64,
    pub noise: f64,
    steps: usize,
    /// Tuned in warm-up: the typical log τ, the length of its proposals, and the rounds of pairs.
    usual_log_scale: f64,
    stride: f64,
    rounds: usize,
}

impl State {
    /// The prior dominates a coefficient whose w times its column's squared length is under this.
    fn limit(&self) -> f64 {
        (-2.0 * self.usual_log_scale).exp()
    }
}

impl Gibbs for Shrinkage {
    type State = State;

    fn problem(&self) -> &Reduced {
        &self.problem
    }

    fn hyperparameters(&self) -> Vec<&'static str> {
        if self.global.is_learned() { vec!["global_scale"] } else { Vec::new() }
    }

    fn work(&self, _: &State) -> f64 {
        2.0 * self.sweep_work
    }

    fn start(&self, stream: &mut Stream) -> Result<State> {
        let (problem, spread) = (&self.problem, f64::from(self.global.is_learned()));
        let mut scale = self.global.first_scale(problem);
        let mut locals = vec![1.0; problem.columns()];
        match (&self.hidden, self.local) {
            (None, _) => {}
            // Light tails leave it to τ to reach the largest coefficient.
            (Some(hidden), Local::Laplace) => scale = hidden.iter().sum::<f64>().sqrt(),
            (Some(hidden), _) => locals = hidden.iter().map(|v| v / (scale * scale)).collect(),
        }
        scale *= (spread * normal(stream)).exp();
        let squares = problem.targets.norm_squared() + problem.residual;
        Ok(State {
            coefficients: vec![0.0; problem.columns()],
            errors: problem.targets.as_slice().to_vec(),
            locals: locals.iter().map(|local| local * normal(stream).exp()).collect(),
            scale,
            noise: (squares / problem.observations()).sqrt(),
            steps: 0,
            usual_log_scale: scale.ln(),
            stride: 0.7,
            rounds: 1,
        })
    }

    fn step(&self, state: &mut State, tuning: bool, stream: &mut Stream) -> Result<()> {
        if state.steps.is_multiple_of(self.period) {
            self.move_jointly(state, tuning, stream)?;
        }
        state.steps += 1;
        self.move_pairs(state, tuning, stream);
        let fitted = self.sweep(state, stream);
        if self.global.is_learned() {
            self.move_scale(state, &fitted, stream);
            self.move_scale_alone(state, stream);
        }
        self.move_noise(state, stream);
        if tuning {
            state.usual_log_scale += 0.05 * (state.scale.ln() - state.usual_log_scale);
        }
        Ok(())
    }

    fn draw(&self, state: &State, hyper: &mut [f64], _: &mut Stream) -> (Vec<f64>, f64) {
        hyper.fill(state.scale);
        (state.coefficients.clone(), state.noise)
    }
}

impl Shrinkage {
    /// τ, σ and β given the local variances.
    fn move_jointly(&self, state: &mut State, tuning: bool, stream: &mut Stream) -> Result<()> {
        let weighted = Weighted::new(&self.problem, &state.locals)?;
        // No proposal enters a region that cannot be factored, so none may leave it either.
        let Some(mut current) = weighted.at(state.scale)? else { return Ok(()) };
        for _ in 0..self.proposals * usize::from(self.global.is_learned()) {
            crate::parallel::check_interrupt()?;
            let (from, to) = (state.scale.ln(), state.scale.ln() + state.stride * normal(stream));
            let gain = self.global.log_density(to) - self.global.log_density(from);
            let accepted = weighted
                .at(to.exp())?
                .filter(|next| accepts(next.log_evidence - current.log_evidence + gain, stream));
            if tuning {
                state.stride *= (0.1 * (f64::from(accepted.is_some()) - TARGET_ACCEPTANCE)).exp();
            }
            if let Some(next) = accepted {
                (current, state.scale) = (next, to.exp());
            }
        }
        state.noise = noise_scale(self.problem.observations(), current.squares, stream);
        state.coefficients = current.draw(state.noise, stream);
        state.errors = self.problem.errors(&state.coefficients);
        Ok(())
    }

    /// Each wⱼ and βⱼ given the other coefficients. Gives the part of Aβ that the prior dominates,
    /// which is cheap to sum while each column is in cache.
    fn sweep(&self, state: &mut State, stream: &mut Stream) -> Vec<f64> {
        let (mut fitted, limit) = (vec![0.0; state.errors.len()], state.limit());
        let (global, noise) = (state.scale * state.scale, state.noise);
        let (per_noise, per_prior) = (noise.recip(), (global * noise * noise).recip());
        for (index, &own) in self.problem.squares.iter().enumerate() {
            let (column, old) = (self.problem.column(index), state.coefficients[index]);
            let score = (dot(column, &state.errors) + own * old) * per_noise;
            let evidence = (global * own, global * score * score);
            let local = self.local.refresh(state.locals[index], evidence, stream);
            let variance = global * local / (1.0 + global * local * own);
            let new = noise * (variance * score + variance.sqrt() * normal(stream));
            add_scaled(&mut state.errors, old - new, column);
            state.coefficients[index] = new;
            state.locals[index] = self.local.update(local, new * new * per_prior, stream);
            if state.locals[index] * own < limit {
                add_scaled(&mut fitted, new, column);
            }
        }
        fitted
    }

    /// Lets correlated columns trade their variances, in as many rounds as cost about one sweep.
    fn move_pairs(&self, state: &mut State, tuning: bool, stream: &mut Stream) {
        let mut moved = 0;
        for round in 0..state.rounds {
            for pair in self.pairs.of_round(state.steps * state.rounds + round) {
                moved += usize::from(pair.update(&self.problem, self.local, state, stream));
            }
        }
        if tuning {
            let affordable = state.rounds * (self.problem.columns() + 30) / (2 * moved + 1);
            state.rounds = affordable.clamp(1, PARTNERS);
        }
    }

    /// Multiplies τ, and the coefficients that the prior dominates, by one factor. Which those are
    /// depends on the local variances alone, and the move leaves them as they are. `fitted` is
    /// their part of Aβ.
    fn move_scale(&self, state: &mut State, fitted: &[f64], stream: &mut Stream) {
        let limit = state.limit();
        let follows = |index: usize| state.locals[index] * self.problem.squares[index] < limit;
        let (mut held, mut penalty) = (0.0, 0.0);
        for (index, &value) in state.coefficients.iter().enumerate().filter(|(j, _)| !follows(*j)) {
            (held, penalty) = (held + 1.0, penalty + value * value / state.locals[index]);
        }
        let (overlap, length) = (dot(fitted, &state.errors), dot(fitted, fitted));
        let (log_scale, penalty) = (state.scale.ln(), penalty / state.scale.powi(2));
        let log_density = |change: f64| {
            let growth = change.exp_m1();
            let squares =
                growth * (growth * length - 2.0 * overlap) + penalty * (-2.0 * change).exp();
            self.global.log_density(log_scale + change)
                - held * change
                - 0.5 * squares / state.noise.powi(2)
        };
        let factor = slice(0.0, 0.7, log_density, stream).exp();
        for (index, value) in state.coefficients.iter_mut().enumerate() {
            *value *= if follows(index) { factor } else { 1.0 };
        }
        add_scaled(&mut state.errors, 1.0 - factor, fitted);
        state.scale *= factor;
    }

    /// Moves τ while every τ²wⱼ stays as it is, so that clear effects do not hold it back.
    fn move_scale_alone(&self, state: &mut State, stream: &mut Stream) {
        let log_scale = state.scale.ln();
        let log_density = |change: f64| {
            self.global.log_density(log_scale + change)
                + self.local.log_density(&state.locals, change)
        };
        let width = 4.0 / (state.locals.len() as f64).sqrt();
        let factor = slice(0.0, width, log_density, stream).exp();
        let shrinkage = factor.powi(-2);
        state.locals.iter_mut().for_each(|local| *local *= shrinkage);
        state.scale *= factor;
    }

    /// σ given τ, and then given στ, where the d coefficients do not hold it back.
    fn move_noise(&self, state: &mut State, stream: &mut Stream) {
        let (observations, columns) = (self.problem.observations(), self.problem.columns() as f64);
        let squares = dot(&state.errors, &state.errors) + self.problem.residual;
        let each = state.coefficients.iter().zip(&state.locals);
        let penalty = each.map(|(value, local)| value * value / local).sum::<f64>();
        let penalised = squares + penalty / state.scale.powi(2);
        state.noise = noise_scale(observations + columns, penalised, stream);
        if self.global.is_learned() {
            let noise = noise_scale(observations, squares, stream);
            let scale = state.scale * state.noise / noise;
            let [before, after] =
                [state.scale, scale].map(|each| self.global.log_density(each.ln()));
            if accepts(after - before, stream) {
                (state.noise, state.scale) = (noise, scale);
            }
        }
    }
}
