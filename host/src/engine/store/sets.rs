//! Disjoint sets of places in a list.

pub struct Sets(Vec<usize>);

impl Sets {
    /// Each place starts in a set of its own.
    pub fn new(places: usize) -> Self {
        Self((0..places).collect())
    }

    /// The place that stands for the set of this one.
    pub fn root(&mut self, mut at: usize) -> usize {
        while self.0[at] != at {
            self.0[at] = self.0[self.0[at]];
            at = self.0[at];
        }
        at
    }

    /// Joins two sets, and says whether they were apart.
    pub fn join(&mut self, a: usize, b: usize) -> bool {
        let (a, b) = (self.root(a), self.root(b));
        self.0[a] = b;
        a != b
    }
}
