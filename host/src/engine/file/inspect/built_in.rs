//! Runs the checks of the component that decodes the picture, which share one decoding.

use super::Clues;
use super::checklist::{Answers, Checklist, Stage};
use crate::engine::base::{Error, Input, Result, Size};
use crate::engine::file::session::{Session, Step};
use crate::engine::file::{Capture, Depth, Facts};
use crate::engine::sandbox::api::{Failure, checking, inspection};
use crate::engine::sandbox::{Engine, Lift};
use std::ops::Range;
use std::thread::ScopedJoinHandle;
use wasmtime::component::ResourceAny;

/// An idle core runs this check in an instance of its own. It takes a third of the time, and shares no work with others.
const HELPED_CHECK: &str = "copy_move";
/// In a smaller picture the other checks are over too soon to gain anything, and a larger one would be held twice.
const HELPED_PIXELS: Range<u64> = 1_000_000..60_000_000;

/// This is what opening the image has told.
pub struct Opened {
    pub facts: Facts,
    pub capture: Capture,
    pub may_have_credentials: bool,
    /// These are the same facts and capture, as further components take them.
    pub clues: Clues,
}

impl Opened {
    fn of(session: &mut Session, image: ResourceAny, input: &Input) -> Step<Self> {
        let images = session.images();
        let facts = images.call_facts(&mut *session.store, image)?;
        let capture = images.call_capture(&mut *session.store, image)?;
        let details = images.call_details(&mut *session.store, image)?;
        Ok(Self {
            facts: Facts::of(facts.clone(), input)?,
            capture: Lift::<Capture>::lift(capture.clone())?.with_details(&details)?,
            may_have_credentials: images.call_may_have_credentials(&mut *session.store, image)?,
            clues: Clues { facts: Some(facts), details: Some(details), capture: Some(capture), pixels: None },
        })
    }
}

impl Session<'_> {
    fn run_check(&mut self, image: ResourceAny, name: &str) -> wasmtime::Result<Result<inspection::Finding, Failure>> {
        self.images().call_run_check(&mut *self.store, image, name)
    }
}

impl Engine {
    fn resume_built_in(
        &self,
        session: &mut Session,
        input: &Input,
        checklist: &mut Checklist,
        opened: &mut Option<Opened>,
    ) -> Step<()> {
        let image = session.open(input)?;
        let opened = match opened {
            Some(opened) => opened,
            None => opened.insert(Opened::of(session, image, input)?),
        };
        checklist.enlist(session.examining.call_list_checks(&mut *session.store)?)?;
        let size = opened.facts.upright_size();
        std::thread::scope(|scope| {
            let is_worth_help = HELPED_PIXELS.contains(&size.pixels()) && checklist.awaits(HELPED_CHECK);
            let permit = is_worth_help.then(|| self.idle_analysis_permit()).flatten();
            let helper = permit.map(|permit| {
                scope.spawn(|| self.help(permit, input, 0, |helper, image| Ok(helper.run_check(image, HELPED_CHECK)??)))
            });
            self.run_with_help(session, image, size, checklist, helper)
        })?;
        // Decoding may have shown damage.
        opened.facts = session.facts(image, input)?;
        Ok(())
    }

    fn run_with_help(
        &self,
        session: &mut Session,
        image: ResourceAny,
        size: Size,
        checklist: &mut Checklist,
        mut helper: Option<ScopedJoinHandle<Option<inspection::Finding>>>,
    ) -> Step<()> {
        if !checklist.is_undecodable {
            checklist.stage = Stage::Decoding;
            checklist.report("Decoding");
            if let Err(failure) =
                session.images().call_prepare(&mut *session.store, image, &checklist.waiting_names())?
            {
                checklist.give_up_on_pixels(&self.explain(failure));
            }
        }
        let as_answer = |finding| {
            let (properties, warnings, gaps, page, near) = Default::default();
            checking::Answer { findings: vec![finding], properties, warnings, gaps, page, near }
        };
        Ok(checklist.run_waiting(size, |name| {
            // Whatever went wrong for the helper, this instance meets it too, and reports it as it would without help.
            let helped = helper.take_if(|_| name == HELPED_CHECK).and_then(|helper| helper.join().ok().flatten());
            Ok(helped.map_or_else(|| session.run_check(image, name), |finding| Ok(Ok(finding)))?.map(as_answer))
        })?)
    }

    pub(super) fn run_built_in_checks(&self, input: &Input, depth: Depth, answers: &mut Answers) -> Result<Opened> {
        let mut opened = None;
        Checklist::new(self, depth, answers).complete(|checklist| {
            self.analyse(depth.lane(), |session| self.resume_built_in(session, input, checklist, &mut opened))
        })?;
        opened.ok_or_else(|| Error::internal("an opened image has no facts"))
    }
}
