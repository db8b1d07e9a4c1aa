//! One instance of the analysis component, with the steps that most operations share.

use super::error::{Code, Error, Result};
use super::sandbox::api::examining::Half;
use super::sandbox::api::tiling::Share;
use super::sandbox::api::{Analysis, Failure, PairFailure, examining, hashing};
use super::sandbox::lift::{Lift, broken};
use super::sandbox::{ANALYSIS, EXTENDED, Guest, Lane, SMALL_RESULT, Store, Turn};
use super::{Engine, input::Input};
use crate::Size;
use wasmtime::component::{Instance, ResourceAny};

/// The components' own, which `wit/types.wit` states.
const MAX_SIDE: u64 = 1_000_000;
/// As `name-document` asks.
const HEAD_BYTES: u64 = 4096;
/// Each helper is given the whole file, so more would gain little.
const MAX_HELPERS: usize = 7;
/// Of the tiles that pass through the host for one image. The call decodes any further ones itself.
const MAX_TILE_BYTES: u64 = 160 << 20;

/// Why a run of guest calls ended early.
pub enum Stop {
    /// With the place of the input at fault.
    Refused(Option<usize>, Failure),
    /// A trap, or an `Error` of the host's.
    Broken(wasmtime::Error),
}

pub type Step<T> = Result<T, Stop>;

impl From<Failure> for Stop {
    fn from(failure: Failure) -> Self {
        Self::Refused(Some(0), failure)
    }
}

impl From<PairFailure> for Stop {
    fn from(failure: PairFailure) -> Self {
        Self::Refused(failure.index.map(usize::from), failure.cause)
    }
}

impl From<wasmtime::Error> for Stop {
    fn from(error: wasmtime::Error) -> Self {
        Self::Broken(error)
    }
}

impl From<Error> for Stop {
    fn from(error: Error) -> Self {
        Self::Broken(error.into())
    }
}

impl Stop {
    fn of_input(self, place: usize) -> Self {
        match self {
            Self::Refused(_, failure) => Self::Refused(Some(place), failure),
            Self::Broken(error) => match error.downcast::<Error>() {
                Ok(error) => error.with(|details| details.input = Some(place)).into(),
                Err(trap) => Self::Broken(trap),
            },
        }
    }
}

pub struct Session<'a> {
    pub store: &'a mut Store,
    pub analysis: &'a Analysis,
    engine: &'a Engine,
    lane: Lane,
}

impl<'a> Session<'a> {
    pub fn examining(&self) -> &'a examining::Guest {
        self.analysis.forensics_image_examining()
    }

    /// The methods of an opened image.
    pub fn images(&self) -> examining::GuestImage<'a> {
        self.examining().image()
    }

    /// None if the guest declines the step, which leaves it fit for the next.
    pub fn unless_refused<T>(&mut self, step: impl FnOnce(&mut Self) -> Step<T>) -> Step<Option<T>> {
        match step(self) {
            Err(Stop::Refused(..)) => Ok(None),
            outcome => outcome.map(Some),
        }
    }

    /// A document or video may be far over the limit for an image, so it is told from its start.
    fn refuse_container(&mut self, input: &Input) -> Step<()> {
        let mut buffer = Vec::new();
        let name = self.examining().call_name_document(&mut *self.store, input.read(0, HEAD_BYTES, &mut buffer)?)?;
        let Some(name): Option<String> = name.lift()? else { return Ok(()) };
        let message = format!(
            "This is {name}, not a single picture. List its pictures with list_parts, or the command `parts`, and \
            choose one with `part`."
        );
        Err(Error::invalid(message)
            .with(|details| (details.is_unsupported, details.is_container) = (true, true))
            .into())
    }

    /// An empty `file` with the labels of `input`, and room for `length` bytes.
    pub fn new_file(&mut self, input: &Input, length: u64) -> Step<ResourceAny> {
        self.refuse_container(input)?;
        self.engine.admit(input)?;
        let labels = examining::Labels {
            extension: input.extension.clone(),
            content_type: input.content_type.clone(),
            max_pixels: Some(self.engine.config.max_pixels),
        };
        let length = u32::try_from(length).unwrap_or(u32::MAX);
        let file = self.examining().file().call_constructor(&mut *self.store, length, &labels)?;
        self.examining().file().call_set_role(&mut *self.store, file, input.role)?;
        Ok(file)
    }

    /// Passes the bytes in, as a `file`.
    pub fn load(&mut self, input: &Input) -> Step<ResourceAny> {
        let (file, files) = (self.new_file(input, input.length())?, self.examining().file());
        input.stream(|piece| Ok::<_, Stop>(files.call_append(&mut *self.store, file, piece)?))?;
        Ok(file)
    }

    /// Passes the bytes in, and opens them as an `image`.
    pub fn open(&mut self, input: &Input) -> Step<ResourceAny> {
        let file = self.load(input)?;
        Ok(self.images().call_open(&mut *self.store, file, input.frame)??)
    }

    pub fn open_pair(&mut self, pair: [&Input; 2]) -> Step<[ResourceAny; 2]> {
        let mut open = |place: usize| self.open_for_pixels(pair[place], false).map_err(|stop| stop.of_input(place));
        Ok([open(0)?, open(1)?])
    }

    /// As `open`, for an image that is about to be decoded: with `gray`, only to gray. Idle cores decode a share of
    /// its tiles, if it has any.
    pub fn open_for_pixels(&mut self, input: &Input, gray: bool) -> Step<ResourceAny> {
        let (image, engine) = (self.open(input)?, self.engine);
        if self.lane == Lane::Analysis || !self.images().call_has_tiles(&mut *self.store, image)? {
            return Ok(image);
        }
        let turns: Vec<_> = std::iter::from_fn(|| engine.sandbox.idle_turn(self.lane)).take(MAX_HELPERS).collect();
        if turns.is_empty() {
            return Ok(image);
        }
        let count = turns.len() as u32 + 1;
        let max_bytes = MAX_TILE_BYTES.min(engine.config.max_memory_bytes / 16) / u64::from(count);
        self.store.data_mut().reserve(max_bytes * turns.len() as u64)?;
        let share = move |index| Share { index, count, gray, max_bytes };
        std::thread::scope(|scope| {
            let help = |(turn, index)| {
                let decode = move |own: &mut Session, image| {
                    Ok(own.images().call_decode_tiles(&mut *own.store, image, share(index))??)
                };
                scope.spawn(move || engine.help((turn, input, max_bytes), decode))
            };
            let helpers: Vec<_> = turns.into_iter().zip(1..).map(help).collect();
            // Whatever is wrong with a share, the call itself meets it too, and reports it as it would without help.
            let _ = self.images().call_keep_tiles(&mut *self.store, image, share(0))?;
            for tiles in helpers.into_iter().filter_map(|helper| helper.join().ok().flatten()) {
                self.images().call_add_tiles(&mut *self.store, image, &tiles)?;
            }
            Ok(image)
        })
    }

    /// The pHash of an opened image, half of which an idle core decodes. None if there is no such core or image.
    pub fn shared_phash(&mut self, input: &Input, image: ResourceAny) -> Step<Option<hashing::Hashes>> {
        let engine = self.engine;
        if self.lane == Lane::Analysis || !self.images().call_has_halves(&mut *self.store, image)? {
            return Ok(None);
        }
        let Some(turn) = engine.sandbox.idle_turn(self.lane) else { return Ok(None) };
        let narrow =
            |own: &mut Session, image, half| Ok(own.images().call_narrow_half(&mut *own.store, image, half)?);
        let (top, bottom) = std::thread::scope(|scope| {
            let helper = scope.spawn(|| engine.help((turn, input, 0), |own, image| narrow(own, image, Half::Bottom)));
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
        (store, instance): (&mut Store, &Instance),
        lane: Lane,
        job: impl FnOnce(&mut Session) -> Step<T>,
    ) -> wasmtime::Result<Result<T, (Option<usize>, Failure)>> {
        let analysis = &Analysis::new(&mut *store, instance)?;
        match job(&mut Session { store, analysis, engine: self, lane: self.lane(lane) }) {
            Ok(value) => Ok(Ok(value)),
            Err(Stop::Refused(place, failure)) => Ok(Err((place, failure))),
            Err(Stop::Broken(error)) => Err(error),
        }
    }

    /// `work` on the same image in an instance of its own. What it gives only goes back into a sandbox, so there is
    /// nothing to check but its size. None if anything is wrong: the call itself then meets that too.
    fn help<T>(
        &self,
        (turn, input, max_bytes): (Turn, &Input, u64),
        work: impl Fn(&mut Session, ResourceAny) -> Step<T>,
    ) -> Option<T> {
        let open_and_work = |session: &mut Session| {
            let image = session.open(input)?;
            session.store.set_hostcall_fuel(max_bytes as usize + SMALL_RESULT);
            work(session, image)
        };
        let job = |store: &mut Store, own: &Instance| self.in_session((store, own), Lane::Decoding, open_and_work);
        self.sandbox.attempt(&ANALYSIS, turn, &self.observer, job).ok()?.ok()
    }

    /// Runs `job` in the analysis component, or in the extended one if a format needs it.
    pub(crate) fn analyse<T>(&self, lane: Lane, mut job: impl FnMut(&mut Session) -> Step<T>) -> Result<T> {
        for guest in [&ANALYSIS, &EXTENDED] as [&Guest; 2] {
            let run = |store: &mut Store, instance: &Instance| self.in_session((store, instance), lane, &mut job);
            match self.run(guest, lane, run)? {
                Ok(value) => return Ok(value),
                Err((_, Failure::NeedsExtended(_))) => {}
                Err((place, failure)) => return Err(self.explain(failure)?.with(|details| details.input = place)),
            }
        }
        Err(broken("asks for a codec that does not exist"))
    }

    fn too_large(&self, size: Size) -> Error {
        let (what, max_pixels) = (format!("At {size} the image has"), self.config.max_pixels);
        match size.width.max(size.height).into() {
            side if side > MAX_SIDE => {
                Error::over_fixed_limit(&format!("{what} a side of {side} pixels"), side, MAX_SIDE)
            }
            _ => Error::over_limit(&what, size.pixels(), max_pixels, "pixels", "IMAGE_FORENSICS_MAX_PIXELS"),
        }
    }

    pub(crate) fn explain(&self, failure: Failure) -> Result<Error> {
        let text = Lift::<String>::lift;
        Ok(match failure {
            Failure::Unsupported(what) => Error::invalid(text(what)?).with(|details| details.is_unsupported = true),
            Failure::TooManyPixels(size) => self.too_large(size.lift()?),
            Failure::InvalidArgument(why) => Error::invalid(text(why)?),
            Failure::Malformed(why) => Error::new(Code::ParseError, text(why)?),
            Failure::NeedsExtended(why) | Failure::Other(why) => Error::internal(text(why)?),
        })
    }
}
