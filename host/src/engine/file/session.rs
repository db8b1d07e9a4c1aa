//! One instance of the analysis component, with the steps that most operations share.

use crate::engine::base::{Error, Input, Result, Role};
use crate::engine::file::Facts;
use crate::engine::sandbox::api::examining::Half;
use crate::engine::sandbox::api::tiling::Share;
use crate::engine::sandbox::api::{Failure, PairFailure, examining, hashing, relating};
use crate::engine::sandbox::{ANALYSIS, EXTENDED, Engine, Lane, Lift, Permit, SMALL_RESULT, Store, broken, exports};
use wasmtime::component::{Instance, ResourceAny};

/// `name-document` asks for this much.
const HEAD_BYTES: u64 = 4096;
/// Each helper is given the whole file, so more would gain little.
const MAX_HELPERS: usize = 7;
/// Of the tiles that pass through the host for one image. The call decodes any further ones itself.
const MAX_TILE_BYTES: u64 = 160 << 20;

pub struct Refusal {
    /// This says which of the call's inputs is at fault, from 0.
    input: Option<usize>,
    failure: Failure,
}

/// This says why a run of guest calls ended early.
pub enum SessionError {
    /// The guest declined, and its instance can go on.
    Refused(Refusal),
    /// This is a trap, or an `Error` of the host's.
    Broken(wasmtime::Error),
}

pub type Step<T> = Result<T, SessionError>;

impl From<Failure> for SessionError {
    fn from(failure: Failure) -> Self {
        Self::Refused(Refusal { input: Some(0), failure })
    }
}

impl From<PairFailure> for SessionError {
    fn from(failure: PairFailure) -> Self {
        Self::Refused(Refusal { input: failure.index.map(usize::from), failure: failure.cause })
    }
}

impl From<wasmtime::Error> for SessionError {
    fn from(error: wasmtime::Error) -> Self {
        Self::Broken(error)
    }
}

impl From<Error> for SessionError {
    fn from(error: Error) -> Self {
        Self::Broken(error.into())
    }
}

impl SessionError {
    fn of_input(self, place: usize) -> Self {
        match self {
            Self::Refused(refusal) => Self::Refused(Refusal { input: Some(place), ..refusal }),
            Self::Broken(error) => match error.downcast::<Error>() {
                Ok(error) => error.with(|details| details.input = Some(place)).into(),
                Err(trap) => Self::Broken(trap),
            },
        }
    }
}

pub struct Session<'a> {
    pub store: &'a mut Store,
    pub examining: &'a examining::Guest,
    pub relating: &'a relating::Guest,
    engine: &'a Engine,
    lane: Lane,
}

impl<'a> Session<'a> {
    /// Gives the methods of an opened image.
    pub fn images(&self) -> examining::GuestImage<'a> {
        self.examining.image()
    }

    pub fn facts(&mut self, image: ResourceAny, input: &Input) -> Step<Facts> {
        let facts = self.images().call_facts(&mut *self.store, image)?;
        Ok(Facts::of(facts, input)?)
    }

    /// Gives None if the guest declines the step, which leaves it fit for the next.
    pub fn unless_refused<T>(&mut self, step: impl FnOnce(&mut Self) -> Step<T>) -> Step<Option<T>> {
        match step(self) {
            Err(SessionError::Refused(..)) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// A document or video may be far over the limit for an image, so it is told from its start.
    fn refuse_container(&mut self, input: &Input) -> Step<()> {
        let mut buffer = Vec::new();
        let name = self.examining.call_name_document(&mut *self.store, input.read(0, HEAD_BYTES, &mut buffer)?)?;
        let Some(name): Option<String> = name.lift()? else { return Ok(()) };
        let message = format!(
            "This is {name}, not a single picture. List its pictures with list_parts, or the command `parts`, and \
            choose one with `part`. A page of a PDF is a part too, such as p1."
        );
        Err(Error::invalid(message)
            .with(|details| (details.is_unsupported, details.is_container) = (true, true))
            .into())
    }

    /// Gives an empty `file` with the labels of `input`, and room for `length` bytes.
    pub fn new_file(&mut self, input: &Input, length: u64) -> Step<ResourceAny> {
        self.refuse_container(input)?;
        self.engine.admit(input)?;
        let labels = examining::Labels {
            extension: input.extension.clone(),
            content_type: input.content_type.clone(),
            max_pixels: Some(self.engine.config.max_pixels),
        };
        let length = u32::try_from(length).unwrap_or(u32::MAX);
        let file = self.examining.file().call_constructor(&mut *self.store, length, &labels)?;
        let role = match input.role {
            Role::Whole => examining::Role::Whole,
            Role::OneFrame => examining::Role::OneFrame,
            Role::VideoFrame => examining::Role::VideoFrame,
        };
        self.examining.file().call_set_role(&mut *self.store, file, role)?;
        if let Some(orientation) = input.orientation {
            self.examining.file().call_set_orientation(&mut *self.store, file, orientation)?;
        }
        Ok(file)
    }

    /// Passes the bytes in, as a `file`.
    pub fn load(&mut self, input: &Input) -> Step<ResourceAny> {
        let (file, files) = (self.new_file(input, input.length())?, self.examining.file());
        input.stream(|piece| Ok::<_, SessionError>(files.call_append(&mut *self.store, file, piece)?))?;
        Ok(file)
    }

    /// Passes the bytes in, and opens them as an `image`.
    pub fn open(&mut self, input: &Input) -> Step<ResourceAny> {
        let file = self.load(input)?;
        Ok(self.images().call_open(&mut *self.store, file, input.frame)??)
    }

    pub fn open_pair(&mut self, pair: [&Input; 2]) -> Step<[ResourceAny; 2]> {
        let mut open = |place: usize| self.open_for_pixels(pair[place], false).map_err(|error| error.of_input(place));
        Ok([open(0)?, open(1)?])
    }

    /// Does as `open` does, for an image that is about to be decoded: with `gray`, only to gray. Idle cores decode a
    /// share of its tiles, if it has any.
    pub fn open_for_pixels(&mut self, input: &Input, gray: bool) -> Step<ResourceAny> {
        let (image, engine) = (self.open(input)?, self.engine);
        if self.lane == Lane::Analysis || !self.images().call_has_tiles(&mut *self.store, image)? {
            return Ok(image);
        }
        let permits: Vec<_> = std::iter::from_fn(|| engine.sandbox.idle_permit(self.lane)).take(MAX_HELPERS).collect();
        if permits.is_empty() {
            return Ok(image);
        }
        let count = permits.len() as u32 + 1;
        let max_bytes = MAX_TILE_BYTES.min(engine.config.max_memory_bytes / 16) / u64::from(count);
        self.store.data_mut().reserve(max_bytes * permits.len() as u64)?;
        let share = move |index| Share { index, count, gray, max_bytes };
        std::thread::scope(|scope| {
            let help = |(permit, index)| {
                let decode = move |helper: &mut Session, image| {
                    Ok(helper.images().call_decode_tiles(&mut *helper.store, image, share(index))??)
                };
                scope.spawn(move || engine.help(permit, input, max_bytes, decode))
            };
            let helpers: Vec<_> = permits.into_iter().zip(1..).map(help).collect();
            // Whatever is wrong with a share, the call itself meets it too, and reports it as it would without help.
            let _ = self.images().call_keep_tiles(&mut *self.store, image, share(0))?;
            for tiles in helpers.into_iter().filter_map(|helper| helper.join().ok().flatten()) {
                self.images().call_add_tiles(&mut *self.store, image, &tiles)?;
            }
            Ok(image)
        })
    }

    /// Gives the pHash of an opened image, half of which an idle core decodes. None if there is no such core or image.
    pub fn shared_phash(&mut self, input: &Input, image: ResourceAny) -> Step<Option<hashing::Hashes>> {
        let engine = self.engine;
        if self.lane == Lane::Analysis || !self.images().call_has_halves(&mut *self.store, image)? {
            return Ok(None);
        }
        let Some(permit) = engine.sandbox.idle_permit(self.lane) else { return Ok(None) };
        let narrow = |helper: &mut Session, image, half| {
            Ok(helper.images().call_narrow_half(&mut *helper.store, image, half)?)
        };
        let (top, bottom) = std::thread::scope(|scope| {
            let helper =
                scope.spawn(|| engine.help(permit, input, 0, |helper, image| narrow(helper, image, Half::Bottom)));
            (narrow(self, image, Half::Top), helper.join().ok().flatten().flatten())
        });
        let Some((top, bottom)) = top?.zip(bottom) else { return Ok(None) };
        Ok(Some(self.images().call_phash_of_halves(&mut *self.store, image, &[top, bottom].concat())??))
    }
}

impl Engine {
    /// Refuses a file that is over the limit. Received bytes have passed a limit of their own.
    pub(crate) fn admit(&self, input: &Input) -> Result<()> {
        let (length, limit) = (input.length(), self.config.max_file_bytes);
        if length > limit && !input.is_received() {
            return Err(Error::over_limit("The file has", length, limit, "bytes", "IMAGE_FORENSICS_MAX_FILE_BYTES"));
        }
        Ok(())
    }

    fn in_session<T>(
        &self,
        store: &mut Store,
        instance: &Instance,
        lane: Lane,
        job: impl FnOnce(&mut Session) -> Step<T>,
    ) -> wasmtime::Result<Result<T, Refusal>> {
        let (examining, relating) = (&exports!(examining, store, instance)?, &exports!(relating, store, instance)?);
        match job(&mut Session { store, examining, relating, engine: self, lane: self.lane(lane) }) {
            Ok(value) => Ok(Ok(value)),
            Err(SessionError::Refused(refusal)) => Ok(Err(refusal)),
            Err(SessionError::Broken(error)) => Err(error),
        }
    }

    /// `work` on the same image in an instance of its own. What it gives only goes back into a sandbox, so there is
    /// nothing to check but its size. None if anything is wrong: the call itself then meets that too.
    pub(super) fn help<T>(
        &self,
        permit: Permit,
        input: &Input,
        max_bytes: u64,
        work: impl Fn(&mut Session, ResourceAny) -> Step<T>,
    ) -> Option<T> {
        let open_and_work = |session: &mut Session| {
            let image = session.open(input)?;
            session.store.set_hostcall_fuel(max_bytes as usize + SMALL_RESULT);
            work(session, image)
        };
        let job =
            |store: &mut Store, instance: &Instance| self.in_session(store, instance, Lane::Decoding, open_and_work);
        self.sandbox.attempt(&ANALYSIS, permit, &self.observer, job).ok()?.ok()
    }

    /// Runs `job` in the analysis component, or in the extended one if a format needs it.
    pub(crate) fn analyse<T>(&self, lane: Lane, mut job: impl FnMut(&mut Session) -> Step<T>) -> Result<T> {
        for component in [&ANALYSIS, &EXTENDED] {
            let run = |store: &mut Store, instance: &Instance| self.in_session(store, instance, lane, &mut job);
            match self.run(component, lane, run)? {
                Ok(value) => return Ok(value),
                Err(Refusal { failure: Failure::NeedsExtended(_), .. }) => {}
                Err(Refusal { input, failure }) => {
                    return Err(self.explain(failure).with(|details| details.input = input));
                }
            }
        }
        Err(broken("asks for a codec that does not exist"))
    }
}
