//! Taking turns to change a shared object. Unlike a mutex, the wait can be interrupted, and a turn
//! that was under way at a fork does not hold up the child.

use std::sync::atomic::AtomicU32;
use std::sync::atomic::Ordering::SeqCst;
use std::time::Duration;

use pyo3::prelude::*;

const BETWEEN_TRIES: Duration = Duration::from_micros(200);
const NOBODY: u32 = 0;

/// The process whose thread has the turn.
#[derive(Default)]
pub struct Turns(AtomicU32);

pub struct Turn<'a>(&'a Turns);

impl Turns {
    pub fn is_free(&self) -> bool {
        self.0.load(SeqCst) == NOBODY
    }

    pub fn wait(&self, py: Python) -> PyResult<Turn<'_>> {
        let process = std::process::id();
        while self.0.swap(process, SeqCst) == process {
            py.detach(|| std::thread::sleep(BETWEEN_TRIES));
            py.check_signals()?;
        }
        Ok(Turn(self))
    }
}

impl Drop for Turn<'_> {
    fn drop(&mut self) {
        self.0.0.store(NOBODY, SeqCst);
    }
}
