//! Keeps the end of what a benchmark prints, to be shown if it fails.

use std::sync::{Mutex, MutexGuard, PoisonError};

use super::supervise::Relay;

const MOST_BYTES: usize = 4000;

#[derive(Default)]
pub struct LastOutput(Mutex<Vec<u8>>);

impl LastOutput {
    fn bytes(&self) -> MutexGuard<'_, Vec<u8>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn clear(&self) {
        self.bytes().clear();
    }

    pub fn text(&self) -> String {
        String::from_utf8_lossy(&self.bytes()).into_owned()
    }
}

impl Relay for LastOutput {
    fn takes_output(&self) -> bool {
        true
    }

    fn output(&self, bytes: &[u8]) {
        let mut output = self.bytes();
        output.extend_from_slice(bytes);
        let surplus = output.len().saturating_sub(MOST_BYTES);
        output.drain(..surplus);
    }

    fn hint(&self, _: &str) {}
}
