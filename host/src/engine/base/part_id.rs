//! The id of something inside a file. Only this file knows how one is spelled.

use serde::{Deserialize, Serialize};
use std::cmp::Ordering;
use std::fmt;

/// A path of steps from a file down, such as `a2/p3.1`. The default has no step, and names the file itself.
#[derive(Clone, Debug, Default, PartialEq, Eq, Hash, Serialize, Deserialize)]
pub struct PartId(String);

impl PartId {
    /// This id names the file itself.
    pub const WHOLE: Self = Self(String::new());

    /// Takes an id as a user typed it or the index stored it. Only the file can tell whether it names anything.
    pub fn new(text: &str) -> Self {
        Self(text.trim().into())
    }

    /// Says whether it is fit to go into results and pictures as it is.
    pub fn is_plain(&self) -> bool {
        let is_plain = |byte: u8| byte.is_ascii_lowercase() || byte.is_ascii_digit() || b"./".contains(&byte);
        (1..=200).contains(&self.0.len()) && self.0.bytes().all(is_plain)
    }

    pub fn is_whole(&self) -> bool {
        self.0.is_empty()
    }

    /// Gives it as WIT and the index spell it, where the file itself is the empty text.
    pub fn as_str(&self) -> &str {
        &self.0
    }

    /// Gives it as results spell it, where the file itself has none.
    pub fn shown(&self) -> Option<String> {
        (!self.is_whole()).then(|| self.0.clone())
    }

    fn last_step(&self) -> &str {
        self.0.rsplit('/').next().unwrap_or_default()
    }

    /// Names what it lies in directly.
    pub fn container(&self) -> Self {
        self.0.rsplit_once('/').map_or(Self::WHOLE, |(container, _)| Self::new(container))
    }

    /// Names all that it lies in, starting with the file itself.
    pub fn containers(&self) -> impl Iterator<Item = Self> {
        let inner = self.0.match_indices('/').map(|(end, _)| Self::new(&self.0[..end]));
        std::iter::once(Self::WHOLE).chain(inner)
    }

    /// Names in the whole file what `inner` names in this part.
    pub fn join(&self, inner: &Self) -> Self {
        let separator = if self.is_whole() || inner.is_whole() { "" } else { "/" };
        Self(format!("{self}{separator}{inner}"))
    }

    /// Names a page of a PDF, counted from 1.
    pub fn of_page(number: u32) -> Self {
        Self(format!("p{number}"))
    }

    /// Gives the number of the page that it names, if it names one.
    pub fn page(&self) -> Option<u32> {
        let number = self.last_step().strip_prefix('p')?.parse().ok()?;
        (Self::of_page(number).0 == self.last_step()).then_some(number)
    }

    /// Says where it lies in a PDF or an animation, as "picture 1 on page 3" does.
    pub fn last_step_in_words(&self) -> Option<String> {
        let pieces: Vec<_> = self.last_step().split('.').collect();
        let number = |at: usize, letter: char| pieces.get(at)?.strip_prefix(letter);
        let on_page = |at: usize| {
            let picture = pieces.get(at + 1).map(|picture| format!("picture {picture} on ")).unwrap_or_default();
            Some(format!("{picture}page {}", number(at, 'p')?))
        };
        let in_revision = || Some(format!("{} of revision {}", on_page(1)?, number(0, 'r')?));
        on_page(0).or_else(in_revision).or_else(|| Some(format!("frame {}", number(0, 'f')?)))
    }

    /// A first frame is the same picture as its file.
    pub fn is_first_frame(&self) -> bool {
        self.last_step() == "f1"
    }

    /// Names the video or animation that it is a frame of, or else itself. A motion photo is one clip with its video.
    pub fn clip(&self) -> Self {
        if !self.last_step().starts_with(['f', 'k', 't']) {
            return self.clone();
        }
        let container = self.container();
        if container.last_step() == "v" { container.container() } else { container }
    }
}

/// The file itself comes first, and `k2` before `k10`.
impl Ord for PartId {
    fn cmp(&self, other: &Self) -> Ordering {
        (self.0.len(), &self.0).cmp(&(other.0.len(), &other.0))
    }
}

impl PartialOrd for PartId {
    fn partial_cmp(&self, other: &Self) -> Option<Ordering> {
        Some(self.cmp(other))
    }
}

impl fmt::Display for PartId {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        f.write_str(&self.0)
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn an_id_knows_its_containers_and_its_clip() {
        let id = PartId::new("m1/a2/p3.1");
        assert_eq!(id.containers().map(|outer| outer.to_string()).collect::<Vec<_>>(), ["", "m1", "m1/a2"]);
        assert_eq!(id.container().join(&PartId::new("p3.1")), id);
        assert_eq!([PartId::WHOLE.join(&id), id.join(&PartId::WHOLE)], [id.clone(), id]);
        for (frame, clip) in
            [("k3", ""), ("t2.k3.40", ""), ("a2/f7", "a2"), ("v/k1", ""), ("a2/v/k1", "a2"), ("a2/p3.1", "a2/p3.1")]
        {
            assert_eq!(PartId::new(frame).clip().as_str(), clip);
        }
        let words =
            ["a2/p3.1", "p3", "r1.p3.1", "f2", "a2"].map(|id| PartId::new(id).last_step_in_words().unwrap_or_default());
        assert_eq!(words, ["picture 1 on page 3", "page 3", "picture 1 on page 3 of revision 1", "frame 2", ""]);
        assert!(PartId::WHOLE < PartId::new("k2") && PartId::new("k2") < PartId::new("k10"));
    }
}
