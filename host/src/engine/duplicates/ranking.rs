//! Which of a picture's copies is likeliest to be the original, and why.

use crate::PartKind;
use crate::engine::compare::{Relation, Side};
use crate::engine::error::Result;
use crate::engine::fingerprint::History;
use crate::engine::index::{Collection, File, ImageId, Place};
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

/// Times that the lead may change hands. Evidence between pairs can run in a circle.
const ROUNDS: usize = 5;
/// A lead of less, which camera data alone gives, is worth decoding the leader for.
const CLEAR_LEAD: i32 = 6;
/// Rivals that are decoded to see whether they have the colour that a gray leader lacks.
const COLOUR_RIVALS: usize = 3;

/// One of two files that are held against each other.
struct Party<'a> {
    file: &'a File,
    side: Side,
    /// The other's pixels for each of its own.
    scale: Option<f64>,
    is_slanted: bool,
    history: Option<History>,
    /// When the e-mail that carries it was sent.
    sent: Option<i64>,
}

/// What has been read from the files themselves.
#[derive(Default)]
struct Readings<'a> {
    histories: HashMap<ImageId, Option<History>>,
    sent: HashMap<Place<'a>, i64>,
}

/// Evidence for the first of two files.
struct Clue {
    /// Higher for what copying can hardly undo, and lower for what it often does.
    weight: i32,
    holds: fn(&Party, &Party) -> bool,
    reason: &'static str,
}

/// A difference in shares that is more than the rim of a region.
const CLEARLY: f64 = 0.04;

const CLUES: [Clue; 13] = [
    Clue {
        weight: 14,
        holds: is_rephotographed,
        reason: "Another file shows it at a slant, as a photo of a screen or a print does.",
    },
    Clue { weight: 8, holds: shows_more, reason: "It shows parts that another file has lost." },
    Clue { weight: 8, holds: has_colour, reason: "It is in colour, and another file is gray." },
    Clue {
        weight: 8,
        holds: is_earlier_save,
        reason: "Another file bears the traces of an earlier compression like this one's.",
    },
    Clue {
        weight: 7,
        holds: |own, other| other.side.overlaid > own.side.overlaid + CLEARLY,
        reason: "Another file has lettering or a shape laid over the picture.",
    },
    Clue {
        weight: 6,
        holds: |own, other| own.file.1.traits.has_camera && !other.file.1.traits.has_camera,
        reason: "It has camera data, and another file has none.",
    },
    Clue {
        weight: 5,
        holds: |own, other| !own.file.1.traits.is_edited && other.file.1.traits.is_edited,
        reason: "Another file's metadata names an editor, and this one's does not.",
    },
    Clue { weight: 5, holds: is_unenlarged, reason: "A larger file shows the traces of an enlargement." },
    Clue { weight: 4, holds: is_taken_earlier, reason: "Its capture time is earlier than another file's." },
    Clue { weight: 4, holds: is_unframed, reason: "Another file has a frame, a caption or an app's screen around it." },
    Clue { weight: 3, holds: has_more_detail, reason: "It has more pixels than another file for the same content." },
    Clue {
        weight: 2,
        holds: |own, other| own.sent.zip(other.sent).is_some_and(|(own, other)| own < other),
        reason: "Its e-mail was sent earlier than another file's.",
    },
    Clue {
        weight: 1,
        holds: |own, other| own.quality() > other.quality() + 2 && !own.is_decoded() && !other.is_decoded(),
        reason: "It is less compressed than another file, which says little.",
    },
];

impl Party<'_> {
    /// Other formats count as better than any JPEG.
    fn quality(&self) -> u16 {
        self.file.1.traits.jpeg_quality.map_or(103, u16::from)
    }

    /// Whether its bytes may be a PNG of ours, which says nothing of how it was compressed.
    fn is_decoded(&self) -> bool {
        let is_file = |(_, kind): &(_, PartKind)| matches!(kind, PartKind::Member | PartKind::Attachment);
        self.file.1.traits.jpeg_quality.is_none() && !self.file.0.part.as_ref().is_none_or(is_file)
    }

    fn is_photograph(&self) -> bool {
        self.file.1.is_photograph()
    }

    fn is_larger(&self) -> bool {
        self.scale.is_some_and(|scale| scale < 0.92)
    }
}

fn is_rephotographed(own: &Party, other: &Party) -> bool {
    own.is_slanted && own.side.shared > other.side.shared + CLEARLY
}

fn shows_more(own: &Party, other: &Party) -> bool {
    // A picture with far finer pixels is rather the source of an inset than a crop.
    let is_as_fine = own.scale.is_some_and(|scale| scale < 1.7);
    let has_more = match own.is_photograph() || other.is_photograph() {
        true => own.side.beyond > other.side.beyond + CLEARLY,
        false => own.side.shared + CLEARLY < other.side.shared,
    };
    has_more && is_as_fine && !own.is_slanted
}

fn is_unframed(own: &Party, other: &Party) -> bool {
    own.is_photograph() && own.side.shared > other.side.shared + CLEARLY && !shows_more(other, own) && !own.is_slanted
}

fn has_colour(own: &Party, other: &Party) -> bool {
    own.history.zip(other.history).is_some_and(|(own, other)| !own.is_gray && other.is_gray)
}

fn is_earlier_save(own: &Party, other: &Party) -> bool {
    /// An estimate from a camera's own tables is this rough.
    const SLACK: u8 = 4;
    let qualities = own.file.1.traits.jpeg_quality.zip(other.history.and_then(|history| history.earlier_quality));
    // Resizing erases the trace, so between two sizes a likeness is chance.
    qualities.is_some_and(|(own, earlier)| own.abs_diff(earlier) <= SLACK) && !own.is_larger() && !other.is_larger()
}

fn is_unenlarged(_: &Party, other: &Party) -> bool {
    other.is_larger() && other.history.is_some_and(|history| history.is_enlarged)
}

fn is_taken_earlier(own: &Party, other: &Party) -> bool {
    // By the clock on the wall, as few files give their offset. A date alone is not compared.
    let [own, other] = [own, other].map(|party| party.file.1.traits.taken.as_deref()?.get(..19));
    own.zip(other).is_some_and(|(own, other)| own < other)
}

fn has_more_detail(own: &Party, other: &Party) -> bool {
    // Enlarging adds pixels and no information, so a larger JPEG in fewer bytes proves nothing.
    let bytes = |party: &Party| party.file.1.length as f64 * party.side.shared;
    own.is_larger() && (bytes(own) > bytes(other) && !own.is_decoded() || other.file.1.traits.jpeg_quality.is_none())
}

/// The leader against one rival.
struct Duel<'a> {
    rival: &'a File,
    /// Which clues hold for the leader.
    clues: [bool; CLUES.len()],
    lead: i32,
}

fn duel<'a>(files: [&'a File; 2], relation: &Relation, readings: &Readings) -> Duel<'a> {
    let [leader, rival] = [0, 1].map(|side| Party {
        file: files[side],
        side: relation.sides[side],
        scale: relation.scale_from(side),
        is_slanted: relation.likeness.transform.as_ref().is_some_and(|transform| transform.homography.is_some()),
        history: readings.histories.get(&files[side].1.id).copied().flatten(),
        sent: readings.sent.get(&files[side].0.place()).copied(),
    });
    let weight = |own, other| CLUES.iter().filter(|clue| (clue.holds)(own, other)).map(|clue| clue.weight).sum::<i32>();
    let clues = CLUES.each_ref().map(|clue| (clue.holds)(&leader, &rival));
    Duel { rival: files[1], clues, lead: weight(&leader, &rival) - weight(&rival, &leader) }
}

/// A good guess spares rounds: camera data, no editor, the most picture with the least frame, then a file of its
/// own, the first to be sent, and the oldest.
fn first_guess<'a>(files: &[&'a File], readings: &Readings) -> &'a File {
    let rank = |(file, image): &&File| {
        let picture =
            (image.traits.picture_pixels as f64).powi(3) / (f64::from(image.width) * f64::from(image.height)).powi(2);
        (
            Reverse((image.traits.has_camera, !image.traits.is_edited, picture.log(1.3) as i32)),
            file.part.is_some(),
            readings.sent.get(&file.place()).copied().unwrap_or(i64::MAX),
            file.modified,
        )
    };
    files.iter().copied().min_by_key(rank).expect("a family has files")
}

pub struct Choice<'a> {
    pub best: &'a File,
    pub best_because: Vec<String>,
    pub has_evidence: bool,
    /// The files that nothing puts after the best one.
    pub ties: HashSet<Place<'a>>,
}

fn choice<'a>(best: &'a File, duels: &[Duel<'a>]) -> Choice<'a> {
    let is_given = |&(at, _): &(usize, &Clue)| duels.iter().any(|duel| duel.lead > 0 && duel.clues[at]);
    let mut reasons: Vec<String> =
        CLUES.iter().enumerate().filter(is_given).map(|(_, clue)| clue.reason.into()).collect();
    let has_evidence = duels.is_empty() || !reasons.is_empty();
    let ties: HashSet<_> = duels.iter().filter(|duel| duel.lead <= 0).map(|duel| duel.rival.0.place()).collect();
    match ties.len() {
        0 if duels.is_empty() => reasons.push("The others are collages that hold it.".into()),
        0 => {}
        _ if reasons.is_empty() => reasons.push("Nothing tells which file came first.".into()),
        open => reasons.push(format!("Nothing tells it from {open} of the other files.")),
    }
    Choice { best, best_because: reasons, has_evidence, ties }
}

/// It takes two e-mails for their dates to tell anything, so a lone part is not read.
fn dates_sent<'a>(collection: &dyn Collection, files: &[&'a File]) -> Result<HashMap<Place<'a>, i64>> {
    let parts: Vec<_> = files.iter().map(|(file, _)| file).filter(|file| file.part.is_some()).collect();
    let mut dates = HashMap::new();
    if parts.len() > 1 {
        for part in parts {
            dates.extend(collection.sent(part)?.map(|time| (part.place(), time)));
        }
    }
    Ok(dates)
}

pub fn original<'a>(collection: &dyn Collection, files: &[&'a File]) -> Result<Choice<'a>> {
    let mut readings = Readings { sent: dates_sent(collection, files)?, ..Readings::default() };
    let (mut leader, mut rounds) = (first_guess(files, &readings), 0);
    loop {
        let rivals = files.iter().copied().filter(|&file| !std::ptr::eq(file, leader));
        let pairs: Vec<_> = rivals.clone().map(|rival| (leader.1.id, rival.1.id)).collect();
        let relations = collection.catalogue().verdicts(&pairs)?;
        let mut duels: Vec<_> =
            rivals.zip(&relations).map(|(rival, relation)| duel([leader, rival], relation, &readings)).collect();
        duels.sort_by_key(|duel| duel.lead);
        if let Some(stronger) = duels.first().filter(|duel| duel.lead < 0 && rounds < ROUNDS) {
            (leader, rounds) = (stronger.rival, rounds + 1);
            continue;
        }
        let unlike = duels.iter().filter(|duel| duel.rival.1.id != leader.1.id);
        let is_close = unlike.clone().next().is_some_and(|closest| closest.lead < CLEAR_LEAD);
        if !is_close || readings.histories.contains_key(&leader.1.id) {
            return Ok(choice(leader, &duels));
        }
        let history = collection.history(leader)?;
        readings.histories.insert(leader.1.id, history);
        if history.is_some_and(|history| history.is_gray) {
            for duel in unlike.take(COLOUR_RIVALS) {
                readings.histories.insert(duel.rival.1.id, collection.history(duel.rival)?);
            }
        }
    }
}
