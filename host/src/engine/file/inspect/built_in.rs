//! Runs the checks of the component that decodes the picture, which all share one decoding.

use super::Clues;
use super::checklist::{Answers, Checklist, Stage};
use crate::engine::base::{Error, Input, Result};
use crate::engine::file::session::{Session, Step};
use crate::engine::file::{Capture, Depth, Facts};
use crate::engine::sandbox::api::checking;
use crate::engine::sandbox::{Engine, Lift};
use wasmtime::component::ResourceAny;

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

impl Engine {
    fn resume_built_in(
        &self,
        session: &mut Session,
        input: &Input,
        checklist: &mut Checklist,
        opened: &mut Option<Opened>,
    ) -> Step<()> {
        let (image, images) = (session.open(input)?, session.images());
        let opened = match opened {
            Some(opened) => opened,
            None => opened.insert(Opened::of(session, image, input)?),
        };
        checklist.enlist(session.examining.call_list_checks(&mut *session.store)?)?;
        if !checklist.is_undecodable {
            checklist.stage = Stage::Decoding;
            checklist.report("Decoding");
            if let Err(failure) = images.call_prepare(&mut *session.store, image, &checklist.waiting_names())? {
                checklist.give_up_on_pixels(&self.explain(failure));
            }
        }
        let as_answer = |finding| {
            let (properties, warnings, gaps, page, near) = Default::default();
            checking::Answer { findings: vec![finding], properties, warnings, gaps, page, near }
        };
        checklist.run_waiting(opened.facts.upright_size(), |name| {
            Ok(images.call_run_check(&mut *session.store, image, name)?.map(as_answer))
        })?;
        // Decoding may have shown damage.
        opened.facts = session.facts(image, input)?;
        Ok(())
    }

    pub(super) fn run_built_in_checks(&self, input: &Input, depth: Depth, answers: &mut Answers) -> Result<Opened> {
        let mut opened = None;
        Checklist::new(self, depth, answers).complete(|checklist| {
            self.analyse(depth.lane(), |session| self.resume_built_in(session, input, checklist, &mut opened))
        })?;
        opened.ok_or_else(|| Error::internal("an opened image has no facts"))
    }
}
