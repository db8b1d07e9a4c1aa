//! Runs the guest's checks one by one, so that a check that traps, times out or passes a limit costs only itself.
//!
//! What has been found stays outside the instance. When the instance is lost, the step that was under way is written
//! off and a new instance takes up the rest.

use super::{Depth, Finding};
use crate::engine::error::{Code, Error, Result};
use crate::engine::sandbox::Lane;
use crate::engine::sandbox::api::examining;
use crate::engine::sandbox::lift::{Lift, ensure, lift_enum, lift_record};
use crate::engine::session::{Session, Step};
use crate::{Capture, Engine, Facts, Input};
use std::collections::VecDeque;
use wasmtime::component::ResourceAny;

/// After this many checks have run out of time, the pixel checks that are left are not tried.
const MAX_TIMEOUTS: usize = 2;

#[derive(Clone)]
struct Check {
    name: String,
    title: String,
    depth: Depth,
}

lift_enum!(examining::Depth => Depth { Quick, Full });
lift_record!(examining::Check => Check { name, title, depth });

#[derive(Clone, Copy, Default, PartialEq)]
enum Doing {
    #[default]
    Opening,
    Decoding,
    Checking,
}

#[derive(Default)]
pub struct Run {
    pub facts: Option<Facts>,
    pub capture: Capture,
    pub may_have_credentials: bool,
    pub findings: Vec<Finding>,
    /// The titles of the checks that failed, and why.
    pub failures: Vec<(String, Error)>,
    waiting: VecDeque<Check>,
    doing: Doing,
    is_undecodable: bool,
}

impl Run {
    fn fail(&mut self, check: Check, error: &Error) {
        self.findings.push(Finding::failed(&check.name, &check.title, error));
        self.failures.push((check.title, error.clone()));
    }

    fn give_up_on_pixels(&mut self, error: &Error) {
        let (full, quick) = self.waiting.drain(..).partition::<VecDeque<_>, _>(|check| check.depth == Depth::Full);
        full.into_iter().for_each(|check| self.fail(check, error));
        (self.waiting, self.is_undecodable) = (quick, true);
    }

    fn open(&mut self, session: &mut Session, input: &Input, depth: Depth) -> Step<ResourceAny> {
        self.doing = Doing::Opening;
        let (image, images) = (session.open(input)?, session.images());
        if self.facts.is_none() {
            let checks: Vec<Check> = session.examining().call_list_checks(&mut *session.store)?.lift()?;
            self.waiting = checks.into_iter().filter(|check| check.depth <= depth).collect();
            self.may_have_credentials = images.call_may_have_credentials(&mut *session.store, image)?;
            self.capture = images.call_capture(&mut *session.store, image)?.lift()?;
            self.facts = Some(Facts::of(images.call_facts(&mut *session.store, image)?, input)?);
        }
        Ok(image)
    }

    fn go_on(&mut self, engine: &Engine, session: &mut Session, input: &Input, depth: Depth) -> Step<()> {
        let (image, images) = (self.open(session, input, depth)?, session.images());
        // The last step is the verification of the credentials.
        let steps = (self.findings.len() + self.waiting.len() + 2) as u64;
        if !self.is_undecodable {
            self.doing = Doing::Decoding;
            engine.observer.progress(self.findings.len() as u64, steps, "Decoding");
            let names: Vec<_> = self.waiting.iter().map(|check| check.name.clone()).collect();
            if let Err(failure) = images.call_prepare(&mut *session.store, image, &names)? {
                self.give_up_on_pixels(&engine.explain(failure)?);
            }
        }
        self.doing = Doing::Checking;
        while let Some(check) = self.waiting.front().cloned() {
            engine.observer.progress(self.findings.len() as u64 + 1, steps, &check.title);
            match images.call_run_check(&mut *session.store, image, &check.name)? {
                Ok(finding) => self.add(finding.lift()?, &check)?,
                Err(failure) => self.fail(check, &engine.explain(failure)?),
            }
            self.waiting.pop_front();
        }
        // Decoding may have shown damage.
        self.facts = Some(Facts::of(images.call_facts(&mut *session.store, image)?, input)?);
        engine.observer.progress(steps - 1, steps, "Content Credentials");
        Ok(())
    }

    fn add(&mut self, finding: Finding, check: &Check) -> Result<()> {
        let size = self.facts.as_ref().map(Facts::upright_size);
        ensure(
            finding.check == check.name
                && size.is_some_and(|size| finding.regions.iter().chain(&finding.area).all(|own| size.holds(own))),
        )?;
        self.findings.push(finding);
        Ok(())
    }

    pub fn of(engine: &Engine, input: &Input, depth: Depth) -> Result<Self> {
        let (mut run, mut timeouts) = (Self::default(), 0);
        let lane = if depth == Depth::Full { Lane::Analysis } else { Lane::Decoding };
        while let Err(error) = engine.analyse(lane, |session| run.go_on(engine, session, input, depth)) {
            timeouts += usize::from(error.code == Code::Timeout);
            match (run.doing, error.code) {
                (Doing::Opening, _) | (_, Code::Cancelled) => return Err(error),
                (Doing::Decoding, _) => run.give_up_on_pixels(&error),
                (Doing::Checking, _) => run.waiting.pop_front().into_iter().for_each(|check| run.fail(check, &error)),
            }
            if timeouts >= MAX_TIMEOUTS {
                run.give_up_on_pixels(&error);
            }
            if run.waiting.is_empty() {
                break;
            }
        }
        Ok(run)
    }
}
