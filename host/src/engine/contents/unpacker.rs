//! Runs the `documents` component, step by step, so that a part that traps or passes a limit costs only itself.

use crate::engine::base::{Code, Error, Input, Result};
use crate::engine::sandbox::api::Lent;
use crate::engine::sandbox::api::unpacking::{self as api, Excess, Limit, Problem};
use crate::engine::sandbox::{DOCUMENTS, Engine, Lane, Store, exports};
use std::time::Instant;
use wasmtime::component::{Instance, Resource, ResourceAny};

/// A PDF in an archive in a mail that was forwarded twice, from a mailbox, is six.
const MAX_DEPTH: u32 = 8;
/// One file may have this many pictures and other members, at all depths.
pub const MAX_MEMBERS: u32 = 20_000;
const MAX_KEY_FRAMES: u32 = 32;
/// Bytes that may be unpacked for each byte of the file, besides one part of the largest size. Text packs to a
/// tenth, and a bomb to a thousandth.
const MAX_RATIO: u64 = 100;
/// Instances that one file may cost. Running out of time counts for `TIMEOUT_LOSS` of them.
const MAX_LOSSES: u32 = 16;
const TIMEOUT_LOSS: u32 = 8;
/// Beyond the bytes of a part: a listing of the most members, or the most tags.
const RESULT_BYTES: u64 = 64 << 20;

/// This says why a step gave no result.
pub enum StepError {
    /// The instance can go on.
    Refused(Error),
    /// It concerns the whole file.
    Fatal(Error),
    Trap(wasmtime::Error),
}

impl From<Error> for StepError {
    fn from(error: Error) -> Self {
        Self::Refused(error)
    }
}

impl From<wasmtime::Error> for StepError {
    fn from(error: wasmtime::Error) -> Self {
        Self::Trap(error)
    }
}

/// Steps whose results are kept outside the instance.
pub trait Work {
    fn is_done(&self) -> bool;

    fn step(&mut self, unpacker: &mut Unpacker) -> Result<(), StepError>;

    /// Passes over the step that was under way. An error ends the work.
    fn write_off(&mut self, error: Error) -> Result<()>;
}

pub struct Unpacker<'a> {
    pub store: &'a mut Store,
    pub guest: &'a api::Guest,
    document: ResourceAny,
    pub engine: &'a Engine,
    limits: api::Limits,
}

pub fn too_many_members(seen: u64) -> Error {
    Error::over_fixed_limit(&format!("The file has at least {seen} members or parts"), seen, MAX_MEMBERS.into())
}

impl Unpacker<'_> {
    fn step_error(&self, problem: Problem) -> StepError {
        let Excess { limit, seen } = match problem {
            Problem::Unreadable(failure) => return self.engine.explain(failure).into(),
            Problem::OverLimit(excess) => excess,
        };
        let api::Limits { max_part_bytes, max_unpacked_bytes, .. } = self.limits;
        match limit {
            Limit::Depth => Error::over_fixed_limit(
                &format!("Containers lie {seen} deep within each other"),
                seen,
                MAX_DEPTH.into(),
            )
            .into(),
            Limit::PartBytes => {
                Error::over_limit("It has at least", seen, max_part_bytes, "bytes", "IMAGE_FORENSICS_MAX_FILE_BYTES")
                    .into()
            }
            Limit::Members => StepError::Fatal(too_many_members(seen)),
            Limit::UnpackedBytes => StepError::Fatal(Error::over_fixed_limit(
                &format!("Like an archive bomb, the file unpacks to at least {seen} bytes"),
                seen,
                max_unpacked_bytes,
            )),
        }
    }

    /// Calls a method of the `document`.
    pub fn call<T>(
        &mut self,
        method: impl FnOnce(api::GuestDocument, &mut Store, ResourceAny) -> wasmtime::Result<Result<T, Problem>>,
    ) -> Result<T, StepError> {
        method(self.guest.document(), self.store, self.document)?.map_err(|problem| self.step_error(problem))
    }
}

/// One step, whose failure is that of the work.
struct Once<T, F> {
    step: F,
    result: Option<T>,
}

impl<T, F: FnMut(&mut Unpacker) -> Result<T, StepError>> Work for Once<T, F> {
    fn is_done(&self) -> bool {
        self.result.is_some()
    }

    fn step(&mut self, unpacker: &mut Unpacker) -> Result<(), StepError> {
        self.result = Some((self.step)(unpacker)?);
        Ok(())
    }

    fn write_off(&mut self, error: Error) -> Result<()> {
        Err(error)
    }
}

impl Engine {
    fn unpacking_limits(&self, input: &Input) -> api::Limits {
        // Received bytes have passed a limit of their own.
        let max_part_bytes = self.config.max_file_bytes.max(if input.is_received() { input.length() } else { 0 });
        api::Limits {
            max_depth: MAX_DEPTH,
            max_members: MAX_MEMBERS,
            max_part_bytes,
            max_unpacked_bytes: input.length().saturating_mul(MAX_RATIO).saturating_add(max_part_bytes),
            max_pixels: self.config.max_pixels,
            max_key_frames: MAX_KEY_FRAMES,
        }
    }

    /// The outer error is the loss of the instance.
    fn resume_work(
        &self,
        store: &mut Store,
        instance: &Instance,
        input: &Input,
        work: &mut impl Work,
    ) -> wasmtime::Result<Result<()>> {
        let limits = self.unpacking_limits(input);
        store.data_mut().lent = Some(input.clone());
        store.set_hostcall_fuel(limits.max_part_bytes.saturating_add(RESULT_BYTES).try_into().unwrap_or(usize::MAX));
        let guest = &exports!(unpacking, store, instance)?;
        let document = guest.document().call_constructor(&mut *store, Resource::<Lent>::new_own(0), limits)?;
        let mut unpacker = Unpacker { store, guest, document, engine: self, limits };
        while !work.is_done() {
            unpacker.store.data_mut().started = Instant::now();
            let outcome = match work.step(&mut unpacker) {
                Ok(()) => Ok(()),
                Err(StepError::Refused(error)) => work.write_off(error),
                Err(StepError::Fatal(error)) => Err(error),
                Err(StepError::Trap(trap)) => return Err(trap),
            };
            if outcome.is_err() {
                return Ok(outcome);
            }
        }
        Ok(Ok(()))
    }

    /// Each step has the whole timeout.
    pub(super) fn work_through(&self, lane: Lane, input: &Input, work: &mut impl Work) -> Result<()> {
        let mut losses = 0;
        while !work.is_done() {
            let job = |store: &mut Store, instance: &Instance| self.resume_work(store, instance, input, work);
            let error = match self.run(&DOCUMENTS, lane, job) {
                Ok(outcome) => return outcome,
                Err(error) => error,
            };
            losses += if error.code == Code::Timeout { TIMEOUT_LOSS } else { 1 };
            if losses > MAX_LOSSES || matches!(error.code, Code::Cancelled | Code::InternalError) {
                return Err(error);
            }
            work.write_off(error)?;
        }
        Ok(())
    }

    pub(crate) fn unpack<T>(
        &self,
        input: &Input,
        step: impl FnMut(&mut Unpacker) -> Result<T, StepError>,
    ) -> Result<T> {
        let mut once = Once { step, result: None };
        self.work_through(Lane::Decoding, input, &mut once)?;
        once.result.ok_or_else(|| Error::internal("a finished step has no result"))
    }
}
