//! The one loop over a component's checks, in which a check that traps, times out or passes a limit costs only itself.
//!
//! What has been found stays outside the instance. When the instance is lost, the step that was under way is written
//! off and a new instance takes up the rest.

use crate::engine::base::{Code, Error, PartId, Result, Size};
use crate::engine::file::{Depth, Finding, Town};
use crate::engine::sandbox::api::Failure;
use crate::engine::sandbox::api::{checking, inspection};
use crate::engine::sandbox::{Engine, Lift, ensure, lift_enum, lift_record};
use std::collections::VecDeque;

/// After this many of a component's checks have run out of time, its pixel checks that are left are not tried.
const MAX_TIMEOUTS: usize = 2;

#[derive(Clone)]
struct Check {
    name: String,
    title: String,
    depth: Depth,
}

lift_enum!(inspection::Depth => Depth { Quick, Full });
lift_record!(inspection::Check => Check { name, title, depth });

/// This is what an instance is doing, which decides what its loss costs.
#[derive(Clone, Copy, PartialEq)]
pub enum Stage {
    /// Its checks are not known yet, so a failure is that of the whole inspection.
    Listing,
    /// A failure is that of all its checks.
    Opening,
    /// A failure is that of its pixel checks.
    Decoding,
    /// A failure is that of the next check.
    Checking,
}

/// A check that could not be run.
pub struct FailedCheck {
    pub title: String,
    pub error: Error,
}

/// This is what the components have answered so far.
#[derive(Default)]
pub struct Answers {
    /// A check may have several, of which `sum_up` keeps one.
    pub findings: Vec<Finding>,
    pub failed: Vec<FailedCheck>,
    /// A signature vouches for these names and values.
    pub signed_properties: Vec<(String, String)>,
    pub warnings: Vec<String>,
    pub near: Option<Town>,
    /// Each sentence names something that a check could not look at.
    pub gaps: Vec<String>,
    /// This is the subject's id in its file, which starts those of its pages.
    pub part: PartId,
    /// This counts the checks that were run, for the observer.
    steps_done: u64,
}

impl Answers {
    fn add(&mut self, answer: checking::Answer, check: &Check, size: Size) -> Result<()> {
        let findings: Vec<Finding> = answer.findings.lift()?;
        let size = answer.page.map_or(Ok(size), |page| page.size.lift())?;
        let part = answer.page.map(|page| self.part.join(&PartId::of_page(page.number)).to_string());
        let (properties, warnings): (Vec<_>, Vec<String>) = (answer.properties.lift()?, answer.warnings.lift()?);
        ensure(findings.first().is_some_and(|finding| finding.check == check.name))?;
        ensure(findings.iter().all(|finding| size.holds_all(finding.regions.iter().chain(&finding.area))))?;
        for finding in findings {
            self.findings.push(Finding { part: part.clone(), ..finding });
        }
        self.gaps.extend(Lift::<Vec<String>>::lift(answer.gaps)?);
        self.signed_properties.extend(properties);
        self.warnings.extend(warnings);
        self.near = self.near.take().or(answer.near.lift()?);
        Ok(())
    }

    fn add_failure(&mut self, check: Check, error: &Error) {
        self.findings.push(Finding::failed(&check.name, &check.title, error));
        self.failed.push(FailedCheck { title: check.title, error: error.clone() });
    }
}

impl Lift<(String, String)> for (String, String) {
    fn lift(self) -> Result<(String, String)> {
        let (name, value) = self;
        Ok((name.lift()?, value.lift()?))
    }
}

/// The checks of one component that are still to be run.
pub struct Checklist<'a> {
    engine: &'a Engine,
    depth: Depth,
    answers: &'a mut Answers,
    waiting: VecDeque<Check>,
    pub stage: Stage,
    /// Once this is set, decoding is not tried again.
    pub is_undecodable: bool,
}

impl<'a> Checklist<'a> {
    pub fn new(engine: &'a Engine, depth: Depth, answers: &'a mut Answers) -> Self {
        Self { engine, depth, answers, waiting: VecDeque::new(), stage: Stage::Listing, is_undecodable: false }
    }

    /// Takes the component's checks of this depth, unless an earlier instance has given them.
    pub fn enlist(&mut self, checks: Vec<inspection::Check>) -> Result<()> {
        if self.stage == Stage::Listing {
            let checks: Vec<Check> = checks.lift()?;
            self.waiting = checks.into_iter().filter(|check| check.depth <= self.depth).collect();
        }
        self.stage = Stage::Opening;
        Ok(())
    }

    pub fn awaits(&self, name: &str) -> bool {
        self.waiting.iter().any(|check| check.name == name)
    }

    pub fn waiting_names(&self) -> Vec<String> {
        self.waiting.iter().map(|check| check.name.clone()).collect()
    }

    /// Counts a step. The total always has one more, as a further component may follow.
    pub fn report(&mut self, message: &str) {
        let done = self.answers.steps_done;
        self.engine.observer.progress(done, done + self.waiting.len() as u64 + 2, message);
        self.answers.steps_done += 1;
    }

    fn give_up(&mut self, error: &Error, is_lost: fn(&Check) -> bool) {
        for check in std::mem::take(&mut self.waiting) {
            if is_lost(&check) {
                self.answers.add_failure(check, error);
            } else {
                self.waiting.push_back(check);
            }
        }
    }

    pub fn give_up_on_pixels(&mut self, error: &Error) {
        self.give_up(error, |check| check.depth == Depth::Full);
        self.is_undecodable = true;
    }

    /// Runs what is left in one instance. Regions must lie within `size`.
    pub fn run_waiting(
        &mut self,
        size: Size,
        mut run_check: impl FnMut(&str) -> wasmtime::Result<Result<checking::Answer, Failure>>,
    ) -> wasmtime::Result<()> {
        self.stage = Stage::Checking;
        while let Some(check) = self.waiting.front().cloned() {
            self.report(&check.title);
            match run_check(&check.name)? {
                Ok(answer) => self.answers.add(answer, &check, size)?,
                Err(failure) => self.answers.add_failure(check, &self.engine.explain(failure)),
            }
            self.waiting.pop_front();
        }
        Ok(())
    }

    /// Calls `attempt`, which starts a new instance, until every check has a finding or a failure.
    pub fn complete(mut self, mut attempt: impl FnMut(&mut Self) -> Result<()>) -> Result<()> {
        let mut timeouts = 0;
        while let Err(error) = attempt(&mut self) {
            let error = error.unless_fatal()?;
            match self.stage {
                Stage::Listing => return Err(error),
                Stage::Opening => self.give_up(&error, |_| true),
                Stage::Decoding => self.give_up_on_pixels(&error),
                Stage::Checking => {
                    if let Some(check) = self.waiting.pop_front() {
                        self.answers.add_failure(check, &error);
                    }
                }
            }
            timeouts += usize::from(error.code == Code::Timeout);
            if timeouts >= MAX_TIMEOUTS {
                self.give_up_on_pixels(&error);
            }
            if self.waiting.is_empty() {
                break;
            }
            self.stage = Stage::Opening;
        }
        Ok(())
    }
}
