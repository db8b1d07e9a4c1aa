//! Where an MP4 track's frames lie and when they are shown, from its sample table or its fragments.

use super::atoms::{self, Fields, find};
use super::track::{Frame, Track};
use crate::bytes::number;

/// A week at 30 frames a second. A few bytes of a table can declare billions.
const MAX_SAMPLES: u64 = 1 << 24;
/// Of one fragment's index, which has some kilobytes.
const MAX_FRAGMENT_INDEX: usize = 16 << 20;

struct Sample {
    offset: u64,
    length: u64,
    duration: u64,
    /// From its decoding to its showing.
    delay: u64,
    /// From 1.
    description: u64,
    is_key: bool,
}

/// Takes a track's samples in the order of their decoding.
pub struct Collector {
    pub track: Track,
    ticks_per_second: f64,
    /// When the next sample is decoded.
    now: u64,
    /// This counts the samples, and in fragments those of other tracks too.
    count: u64,
}

impl Collector {
    pub fn new(track: Track, ticks_per_second: f64) -> Self {
        Self { track, ticks_per_second, now: 0, count: 0 }
    }

    /// Counts a sample. It gives None once there are too many.
    fn pass(&mut self) -> Option<()> {
        self.count += 1;
        (self.count < MAX_SAMPLES).then_some(())
    }

    fn add(&mut self, sample: &Sample) -> Option<()> {
        self.track.add(Frame {
            offset: sample.offset,
            length: sample.length as u32,
            seconds: (self.now as f64 + f64::from(sample.delay as i32)) / self.ticks_per_second,
            is_key: sample.is_key,
            coding: (sample.description.max(1) - 1).try_into().unwrap_or(u16::MAX),
        })?;
        self.now = self.now.saturating_add(sample.duration);
        self.pass()
    }
}

/// The rows of a table that starts with a version and a count. Empty if there is no such box.
fn rows<'a>(table: &'a [u8], name: &str, width: usize) -> impl Iterator<Item = &'a [u8]> + use<'a> {
    let content = find(table, name).unwrap_or_default();
    content.get(8..).unwrap_or_default().chunks_exact(width).take(number(content, 4, 4).unwrap_or(0) as usize)
}

fn column(row: &[u8], place: usize) -> u64 {
    number(row, 4 * place, 4).unwrap_or(0)
}

/// A value for each sample, from a table of counts and values; and then zeros.
fn runs<'a>(table: &'a [u8], name: &str) -> impl Iterator<Item = u64> + use<'a> {
    let run = |row| std::iter::repeat_n(column(row, 1), column(row, 0) as usize);
    rows(table, name, 8).flat_map(run).chain(std::iter::repeat(0))
}

/// Gives None if the table ends early.
pub fn in_table(table: &[u8], collector: &mut Collector) -> Option<()> {
    let mut lengths = Fields::of(find(table, "stsz")?)?;
    let (common_length, count) = (lengths.take(4)?, lengths.take(4)?);
    let (mut durations, mut delays) = (runs(table, "stts"), runs(table, "ctts"));
    let (all_are_key, mut keys) = (find(table, "stss").is_none(), rows(table, "stss", 4).peekable());
    let (mut layouts, mut layout) = (rows(table, "stsc", 12).peekable(), &[][..]);
    for (start, chunk) in rows(table, "stco", 4).chain(rows(table, "co64", 8)).zip(1..) {
        while let Some(next) = layouts.next_if(|row| column(row, 0) <= chunk) {
            layout = next;
        }
        let mut offset = number(start, 0, start.len())?;
        for _ in 0..column(layout, 1).min(count - collector.count) {
            let length = if common_length > 0 { common_length } else { lengths.take(4)? };
            let is_key = all_are_key || keys.next_if(|row| column(row, 0) <= collector.count + 1).is_some();
            let (duration, delay, description) = (durations.next()?, delays.next()?, column(layout, 2));
            collector.add(&Sample { offset, length, duration, delay, description, is_key })?;
            offset = offset.saturating_add(length);
        }
    }
    (collector.count == count).then_some(())
}

/// What a fragment's samples have unless they say otherwise.
#[derive(Clone, Copy, Default)]
struct Defaults {
    description: u64,
    duration: u64,
    length: u64,
    flags: u64,
    /// It is false for the samples of another track, which only say where the next ones start.
    is_wanted: bool,
}

/// Returns where the run's data ends. `start` is where it starts, unless it says how far from `base` that is.
fn in_run(run: &[u8], base: u64, start: u64, defaults: Defaults, collector: &mut Collector) -> Option<u64> {
    /// The sample is no point to start decoding at, or depends on others.
    const NOT_KEY: u64 = 0x0101_0000;
    let mut fields = Fields::of(run)?;
    let (count, distance, mut first_flags) = (fields.take(4)?, fields.optional(0x1, 4)?, fields.optional(0x4, 4)?);
    let mut offset = distance.map_or(Some(start), |distance| base.checked_add_signed((distance as i32).into()))?;
    for _ in 0..count {
        let duration = fields.optional(0x100, 4)?.unwrap_or(defaults.duration);
        let length = fields.optional(0x200, 4)?.unwrap_or(defaults.length);
        let flags = fields.optional(0x400, 4)?.or(first_flags.take()).unwrap_or(defaults.flags);
        let (delay, is_key) = (fields.optional(0x800, 4)?.unwrap_or(0), flags & NOT_KEY == 0);
        let sample = Sample { offset, length, duration, delay, description: defaults.description, is_key };
        if defaults.is_wanted { collector.add(&sample) } else { collector.pass() }?;
        offset = offset.saturating_add(length);
    }
    Some(offset)
}

/// This is what the fragments of a movie share.
struct Fragments<'a> {
    wanted_track: u64,
    /// This is the content of `mvex`.
    extends: &'a [u8],
}

impl Fragments<'_> {
    /// Reads one track's share of a fragment that starts at `start`, and returns where its data ends. Unless it says
    /// otherwise, its data starts where that of the track before `ended`.
    fn read(&self, fragment: &[u8], start: u64, ended: u64, collector: &mut Collector) -> Option<u64> {
        const COUNTS_FROM_FRAGMENT: u64 = 0x2_0000;
        let mut header = Fields::of(find(fragment, "tfhd")?)?;
        let track = header.take(4)?;
        let outer = atoms::all(self.extends, b"trex").find(|row| column(row, 1) == track).unwrap_or_default();
        let base = header.optional(0x1, 8)?.unwrap_or(if header.has(COUNTS_FROM_FRAGMENT) { start } else { ended });
        let defaults = Defaults {
            description: header.optional(0x2, 4)?.unwrap_or(column(outer, 2)),
            duration: header.optional(0x8, 4)?.unwrap_or(column(outer, 3)),
            length: header.optional(0x10, 4)?.unwrap_or(column(outer, 4)),
            flags: header.optional(0x20, 4)?.unwrap_or(column(outer, 5)),
            is_wanted: track == self.wanted_track,
        };
        let decoded_at =
            find(fragment, "tfdt").filter(|_| defaults.is_wanted).and_then(|atom| Fields::of(atom)?.time());
        collector.now = decoded_at.unwrap_or(collector.now);
        atoms::all(fragment, b"trun").try_fold(base, |start, run| in_run(run, base, start, defaults, collector))
    }
}

/// `extends` is the content of `mvex`. None if a fragment is damaged.
pub fn in_fragments(track: u64, extends: &[u8], collector: &mut Collector) -> Option<()> {
    let (fragments, file) = (Fragments { wanted_track: track, extends }, collector.track.file.clone());
    for (_, start, index) in atoms::in_file(&file).filter(|(name, ..)| name == b"moof") {
        atoms::all(&index.read(0, MAX_FRAGMENT_INDEX), b"traf")
            .try_fold(start, |ended, fragment| fragments.read(fragment, start, ended, collector))?;
    }
    Some(())
}
