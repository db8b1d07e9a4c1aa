//! How a caller follows an engine's work.

/// Follows the calls of an engine, and can stop them.
pub trait Observer: Send + Sync {
    /// Is told the steps done, the steps in all, and what is going on.
    fn progress(&self, _done: u64, _total: u64, _message: &str) {}

    /// Is asked every few milliseconds. Once it is true, the call ends with [`Code::Cancelled`](super::Code).
    fn is_cancelled(&self) -> bool {
        false
    }
}

impl Observer for () {}
