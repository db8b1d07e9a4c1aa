//! Runs the checks of any further component, through `wit/checking.wit`, with what its row grants it.

use super::checklist::{Answers, Checklist, FailedCheck};
use crate::engine::base::text::printable;
use crate::engine::base::{Error, Input, Result, Size};
use crate::engine::file::{Capture, Credentials, Depth};
use crate::engine::sandbox::api::{Failure, Raster};
use crate::engine::sandbox::api::{checking, metadata};
use crate::engine::sandbox::{
    Asked, Component, Engine, Grant, Lane, Lift, Purpose, SMALL_RESULT, Store, ensure, exports,
};
use wasmtime::component::{Instance, ResourceAny};

/// This is what the decoding component has told of a file. The host hands it on unread.
#[derive(Clone, Default)]
pub struct Clues {
    pub facts: Option<metadata::Facts>,
    pub details: Option<metadata::Details>,
    pub capture: Option<metadata::Capture>,
    pub pixels: Option<Raster>,
}

/// This is what decides which components are asked about a file, and what they are told.
pub struct Subject<'a> {
    pub input: &'a Input,
    pub clues: Clues,
    /// Only a picture has one.
    pub size: Option<Size>,
    pub is_pdf: bool,
    pub may_have_credentials: bool,
}

fn is_asked(component: &Component, subject: &Subject, depth: Depth) -> bool {
    match component.purpose {
        Purpose::Reads | Purpose::Checks(Asked::WithPosition) => false,
        Purpose::Checks(Asked::Always) => subject.size.is_some(),
        Purpose::Checks(Asked::AtFullDepth) => subject.size.is_some() && depth == Depth::Full,
        Purpose::Checks(Asked::OfPdfs) => subject.is_pdf,
        Purpose::Checks(Asked::WhereCredentialsMayBe) => {
            subject.may_have_credentials || subject.input.sidecar.is_some() || subject.input.manifest_link.is_some()
        }
    }
}

fn unusable_trust_list(why: &str) -> Error {
    let why = printable(why, 300);
    Error::invalid(format!(
        "The lists in IMAGE_FORENSICS_TRUST_DIR cannot be used ({why}). Run `image-forensics trust update`."
    ))
}

impl Engine {
    /// Reads the whole file, and counts it against the memory budget.
    pub(in crate::engine) fn copy_for(&self, store: &mut Store, input: &Input) -> wasmtime::Result<Vec<u8>> {
        self.admit(input)?;
        store.data_mut().reserve(input.length())?;
        let mut bytes = Vec::with_capacity(input.length() as usize);
        input.stream(|piece| {
            bytes.extend_from_slice(piece);
            Ok::<_, Error>(())
        })?;
        Ok(bytes)
    }

    /// Decodes the picture for a component that is granted it.
    fn pixels_for(&self, component: &Component, input: &Input, lane: Lane) -> Result<Option<Raster>> {
        let Some(&Grant::Pixels { max_side }) =
            component.grants.iter().find(|grant| matches!(grant, Grant::Pixels { .. }))
        else {
            return Ok(None);
        };
        self.analyse(lane, |session| {
            let image = session.open(input)?;
            session.store.set_hostcall_fuel(3 * (max_side as usize).pow(2) + SMALL_RESULT);
            let raster = session.images().call_pixels(&mut *session.store, image, max_side)??;
            ensure(raster.rgb.len() as u64 == 3 * u64::from(raster.size.width) * u64::from(raster.size.height))?;
            Ok(Some(raster))
        })
    }

    pub(in crate::engine) fn open_checker(
        &self,
        store: &mut Store,
        instance: &Instance,
        component: &Component,
        input: &Input,
        clues: Clues,
    ) -> wasmtime::Result<ResourceAny> {
        let Clues { facts, details, capture, pixels } = clues;
        let (bytes, lent_length, sidecar, manifest_link, trust_lists) = Default::default();
        let mut subject = checking::Subject {
            facts,
            details,
            capture,
            pixels,
            bytes,
            lent_length,
            sidecar,
            manifest_link,
            trust_lists,
        };
        if component.grants.contains(&Grant::FileBytes) {
            match self.admit(input) {
                Ok(()) => subject.bytes = Some(self.copy_for(store, input)?),
                Err(_) => subject.lent_length = Some(store.data_mut().lend_for_one_pass(input)),
            }
            subject.sidecar = input.sidecar.as_ref().map(|sidecar| self.copy_for(store, sidecar)).transpose()?;
            subject.manifest_link = input.manifest_link.clone();
        }
        if component.grants.contains(&Grant::TrustLists) {
            subject.trust_lists = self.trust_lists()?;
        }
        match exports!(checking, store, instance)?.checker().call_open(store, &subject)? {
            Ok(checker) => Ok(checker),
            Err(Failure::InvalidArgument(why)) => Err(unusable_trust_list(&why).into()),
            // Only a video may be over the limit for a file.
            Err(failure) => Err(self.admit(input).err().unwrap_or_else(|| self.explain(failure)).into()),
        }
    }

    /// Gives the whole verification, if this component makes one.
    fn run_checks_of(
        &self,
        component: &'static Component,
        subject: &Subject,
        checklist: Checklist,
        lane: Lane,
    ) -> Result<Option<Credentials>> {
        let (Subject { input, clues, .. }, size) = (subject, subject.size.unwrap_or_default());
        let (pixels, mut credentials) = (self.pixels_for(component, input, lane), None);
        checklist.complete(|checklist| {
            self.run(component, lane, |store: &mut Store, instance: &Instance| {
                let checking = exports!(checking, store, instance)?;
                checklist.enlist(checking.call_list_checks(&mut *store)?)?;
                let clues = Clues { pixels: pixels.clone()?, ..clues.clone() };
                let checker = self.open_checker(store, instance, component, input, clues)?;
                credentials = self.verification(store, instance, checker)?;
                checklist.run_waiting(size, |name| checking.checker().call_run_check(&mut *store, checker, name))
            })
        })?;
        Ok(credentials)
    }

    /// Gives the whole verification of the credentials, if one of these components made one.
    fn run_checks_if(
        &self,
        is_chosen: impl Fn(&Component) -> bool,
        subject: &Subject,
        depth: Depth,
        answers: &mut Answers,
    ) -> Result<Option<Credentials>> {
        let mut credentials = None;
        for component in self.components.iter().filter(|component| is_chosen(component)) {
            let checklist = Checklist::new(self, depth, answers);
            match self.run_checks_of(component, subject, checklist, depth.lane()) {
                Ok(verified) => credentials = verified.or(credentials),
                // It could not even say which checks it has.
                Err(error) => {
                    answers.failed.push(FailedCheck { title: component.title.into(), error: error.unless_fatal()? })
                }
            }
        }
        Ok(credentials)
    }

    /// Gives the whole verification of the credentials, if a component made one.
    pub(super) fn run_further_checks(
        &self,
        subject: &Subject,
        depth: Depth,
        answers: &mut Answers,
    ) -> Result<Option<Credentials>> {
        self.run_checks_if(|component| is_asked(component, subject, depth), subject, depth, answers)
    }

    /// Runs the checks that need a position, once credentials and sidecars have completed the capture.
    pub(super) fn run_place_checks(
        &self,
        mut subject: Subject,
        capture: &Capture,
        depth: Depth,
        answers: &mut Answers,
    ) -> Result<()> {
        if capture.position.is_some_and(|position| position.is_place()) {
            subject.clues.capture = Some(capture.lowered());
            self.run_checks_if(
                |component| component.purpose == Purpose::Checks(Asked::WithPosition),
                &subject,
                depth,
                answers,
            )?;
        }
        Ok(())
    }

    /// Gives the names of a component's checks.
    pub(crate) fn checks_of(&self, component: &'static Component) -> Result<Vec<String>> {
        let list =
            |store: &mut Store, instance: &Instance| exports!(checking, store, instance)?.call_list_checks(store);
        self.run(component, Lane::Headers, list)?.into_iter().map(|check| check.name.lift()).collect()
    }
}
