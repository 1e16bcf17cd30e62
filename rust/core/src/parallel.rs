//! Threads and interruption.
//!
//! Callers cut their work into tasks by its shape alone, and results are combined in task order, so
//! no answer depends on the number of threads. The calling thread takes tasks too, and between
//! them, or while it waits, asks the host whether to stop.

use std::cell::{Cell, RefCell};
use std::collections::BTreeMap;
use std::sync::atomic::{AtomicBool, AtomicUsize, Ordering::Relaxed};
use std::sync::mpsc::{self, Receiver, RecvTimeoutError};
use std::sync::{Arc, Mutex, MutexGuard, OnceLock, PoisonError};
use std::time::{Duration, Instant};

use rayon::{ThreadPool, ThreadPoolBuilder};

use crate::{Error, Result};

/// The fewest SIMD multiply-adds of one lane that are worth waking a thread for.
pub const LEAST_WORK: usize = 4_000_000;
/// Zero until first asked for.
static THREAD_LIMIT: AtomicUsize = AtomicUsize::new(0);
const MOST_THREADS: usize = 512;
static POOL: Mutex<Option<Arc<Pool>>> = Mutex::new(None);
static INTERRUPT_HOOK: OnceLock<fn() -> Result<()>> = OnceLock::new();
const POLL_INTERVAL: Duration = Duration::from_millis(50);

thread_local! {
    static INSIDE_TASK: Cell<bool> = const { Cell::new(false) };
    static LAST_POLL: Cell<Instant> = Cell::new(Instant::now());
    /// On a worker: whether the call that it is working for has been interrupted.
    static CALLED_OFF: RefCell<Option<Arc<AtomicBool>>> = const { RefCell::new(None) };
}

/// The most threads that a call may use: all cores, unless `OMP_NUM_THREADS` says otherwise.
pub fn thread_limit() -> usize {
    if THREAD_LIMIT.load(Relaxed) == 0 {
        let requested = std::env::var("OMP_NUM_THREADS").ok().and_then(|text| text.parse().ok());
        let cores = || std::thread::available_parallelism().map_or(1, usize::from);
        set_thread_limit(requested.unwrap_or_else(cores));
    }
    THREAD_LIMIT.load(Relaxed)
}

pub fn set_thread_limit(threads: usize) {
    THREAD_LIMIT.store(threads.clamp(1, MOST_THREADS), Relaxed);
}

/// Installs the function that long work calls now and then; its error stops the work.
pub fn set_interrupt_hook(hook: fn() -> Result<()>) {
    INTERRUPT_HOOK.get_or_init(|| hook);
}

/// Fails if the host wants the work stopped. Cheap enough to call every few microseconds.
pub fn check_interrupt() -> Result<()> {
    if let Some(called_off) =
        CALLED_OFF.with_borrow(|flag| flag.as_ref().map(|flag| flag.load(Relaxed)))
    {
        return if called_off { Err(Error::CalledOff) } else { Ok(()) };
    }
    if LAST_POLL.get().elapsed() < POLL_INTERVAL {
        return Ok(());
    }
    LAST_POLL.set(Instant::now());
    INTERRUPT_HOOK.get().map_or(Ok(()), |hook| hook())
}

/// Runs `work` on every task and hands the results to `combine` in task order.
///
/// Only results that finish out of turn wait in memory. Of several failures, the earliest task's
/// is returned. A call from inside a task runs on that task's thread.
pub fn reduce<T: Send, R: Send>(
    tasks: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator + Send>,
    work: impl Fn(T) -> Result<R> + Sync,
    mut combine: impl FnMut(R) + Send,
) -> Result<()> {
    let tasks = tasks.into_iter();
    let Some(crew) = Crew::hire(tasks.len().min(thread_limit()).saturating_sub(1)) else {
        for (index, task) in tasks.enumerate() {
            if index > 0 {
                check_interrupt()?;
            }
            combine(work(task)?);
        }
        return Ok(());
    };

    let queue = Mutex::new(Some(tasks.enumerate()));
    let finished = Mutex::new((0, BTreeMap::new(), combine));
    let next_task = || lock(&queue).as_mut()?.next();
    let called_off = Arc::new(AtomicBool::new(false));
    let drain = || {
        let _inside = InsideTask::enter();
        while let Some((index, task)) = next_task() {
            let outcome = check_interrupt().and_then(|()| work(task));
            if let Err(error) = &outcome {
                called_off.fetch_or(matches!(error, Error::Host(_)), Relaxed);
                *lock(&queue) = None;
            }
            let (turn, waiting, combine) = &mut *lock(&finished);
            waiting.insert(index, outcome);
            while matches!(waiting.get(turn), Some(Ok(_))) {
                waiting.remove(turn).into_iter().flatten().for_each(&mut *combine);
                *turn += 1;
            }
        }
    };
    crew.pool.threads.in_place_scope(|scope| {
        let (at_work, all_done) = mpsc::channel::<()>();
        for at_work in vec![at_work; crew.size] {
            scope.spawn(|_| {
                CALLED_OFF.set(Some(called_off.clone()));
                drain();
                drop(at_work);
            });
        }
        drain();
        wait_for(&all_done).inspect_err(|_| called_off.store(true, Relaxed))
    })?;
    let waiting = std::mem::take(&mut lock(&finished).1);
    let cause = waiting
        .into_values()
        .filter_map(Result::err)
        .find(|error| !matches!(error, Error::CalledOff));
    cause.map_or(Ok(()), Err)
}

/// Runs a job of about so many multiply-adds, on this thread alone if it is too short to share.
pub fn sized<R>(work: usize, job: impl FnOnce() -> R) -> R {
    let _alone = (work < 2 * LEAST_WORK).then(InsideTask::enter);
    job()
}

/// Runs work that cannot look up, such as a library's decomposition, on a thread of its own. An
/// interruption returns at once, and leaves that thread to finish unheard.
pub fn abandonable<R: Send + 'static>(work: impl FnOnce() -> R + Send + 'static) -> Result<R> {
    let (sender, receiver) = mpsc::channel();
    let thread = std::thread::Builder::new().spawn(move || drop(sender.send(work())));
    thread.map_err(|error| Error::Host(error.into()))?;
    Ok(wait_for(&receiver)?.expect("the work gives a result unless it panics"))
}

/// The first message, or `None` once every sender has gone.
fn wait_for<R>(receiver: &Receiver<R>) -> Result<Option<R>> {
    loop {
        match receiver.recv_timeout(POLL_INTERVAL) {
            Err(RecvTimeoutError::Timeout) => check_interrupt()?,
            outcome => return Ok(outcome.ok()),
        }
    }
}

/// Runs `work` on every task and returns the results in task order.
pub fn map<T: Send, R: Send>(
    tasks: impl IntoIterator<Item = T, IntoIter: ExactSizeIterator + Send>,
    work: impl Fn(T) -> Result<R> + Sync,
) -> Result<Vec<R>> {
    let mut results = Vec::new();
    reduce(tasks, work, |result| results.push(result))?;
    Ok(results)
}

struct Pool {
    /// The process that owns the threads: a forked child inherits none.
    process: u32,
    threads: ThreadPool,
    idle: AtomicUsize,
}

impl Pool {
    /// This process's workers, or `None` if they cannot be had at once.
    fn get() -> Option<Arc<Self>> {
        let (process, workers) = (std::process::id(), thread_limit().max(2) - 1);
        // After a fork, the lock may belong to a thread that does not exist here.
        let mut slot = POOL.try_lock().ok()?;
        // Dropping a parent's pool would signal such threads.
        std::mem::forget(slot.take_if(|pool| pool.process != process));
        if slot.as_ref().is_none_or(|pool| pool.threads.current_num_threads() < workers) {
            let threads = ThreadPoolBuilder::new().num_threads(workers).build().ok()?;
            *slot = Some(Arc::new(Self { process, threads, idle: workers.into() }));
        }
        slot.clone()
    }
}

/// Workers set aside for one call. It takes idle ones only, since it must wait for each to start,
/// and another caller's task may be a whole Markov chain.
struct Crew {
    pool: Arc<Pool>,
    size: usize,
}

impl Crew {
    fn hire(wanted: usize) -> Option<Self> {
        let pool = (wanted > 0 && !INSIDE_TASK.get()).then(Pool::get)??;
        let remaining = |idle: usize| (idle > 0).then(|| idle.saturating_sub(wanted));
        let size = pool.idle.fetch_update(Relaxed, Relaxed, remaining).ok()?.min(wanted);
        Some(Self { pool, size })
    }
}

impl Drop for Crew {
    fn drop(&mut self) {
        self.pool.idle.fetch_add(self.size, Relaxed);
    }
}

fn lock<T>(mutex: &Mutex<T>) -> MutexGuard<'_, T> {
    mutex.lock().unwrap_or_else(PoisonError::into_inner)
}

/// Marks this thread as running a task until dropped.
struct InsideTask(bool);

impl InsideTask {
    fn enter() -> Self {
        Self(INSIDE_TASK.replace(true))
    }
}

impl Drop for InsideTask {
    fn drop(&mut self) {
        INSIDE_TASK.set(self.0);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn results_come_in_task_order() {
        let slow_when_even = |task: usize| {
            std::thread::sleep(Duration::from_micros(if task.is_multiple_of(2) { 200 } else { 0 }));
            Ok(task)
        };
        assert_eq!(map(0..50, slow_when_even).unwrap(), (0..50).collect::<Vec<_>>());
    }

    #[test]
    fn the_earliest_failure_is_reported() {
        let fail_from_seven = |task: usize| match task {
            0..7 => Ok(task),
            _ => Err(Error::Invalid(task.to_string())),
        };
        assert_eq!(map(0..50, fail_from_seven).unwrap_err().to_string(), "7");
    }
}
