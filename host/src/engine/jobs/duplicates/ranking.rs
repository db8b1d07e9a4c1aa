//! Which of a picture's copies is likeliest to be the original, and why.

use crate::engine::base::Result;
use crate::engine::contents::PartKind;
use crate::engine::file::{History, Relation, Side};
use crate::engine::store::{Collection, ImageId, IndexedPicture, Place};
use std::cmp::Reverse;
use std::collections::{HashMap, HashSet};

/// Times that the lead may change hands. Evidence between pairs can run in a circle.
const ROUNDS: usize = 5;
/// A lead of less, which camera data alone gives, is worth decoding the leader for.
const CLEAR_LEAD: i32 = 6;
/// Rivals that are decoded to see whether they have the colour that a gray leader lacks.
const COLOUR_RIVALS: usize = 3;

/// One of two files that are held against each other.
struct Contender<'a> {
    picture: &'a IndexedPicture,
    side: Side,
    /// The other's pixels for each of its own.
    scale: Option<f64>,
    is_slanted: bool,
    history: Option<History>,
    /// This says when the e-mail that carries it was sent.
    sent: Option<i64>,
}

/// This is what has been read from the files themselves.
#[derive(Default)]
struct Readings<'a> {
    histories: HashMap<ImageId, Option<History>>,
    sent: HashMap<Place<'a>, i64>,
}

/// Evidence for the first of two files.
struct Clue {
    /// Higher for what copying can hardly undo, and lower for what it often does.
    weight: i32,
    holds: fn(&Contender, &Contender) -> bool,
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
        holds: |this, other| other.side.overlaid > this.side.overlaid + CLEARLY,
        reason: "Another file has lettering or a shape laid over the picture.",
    },
    Clue {
        weight: 6,
        holds: |this, other| this.picture.image.traits.has_camera && !other.picture.image.traits.has_camera,
        reason: "It has camera data, and another file has none.",
    },
    Clue {
        weight: 5,
        holds: |this, other| !this.picture.image.traits.is_edited && other.picture.image.traits.is_edited,
        reason: "Another file's metadata names an editor, and this one's does not.",
    },
    Clue { weight: 5, holds: is_unenlarged, reason: "A larger file shows the traces of an enlargement." },
    Clue { weight: 4, holds: is_taken_earlier, reason: "Its capture time is earlier than another file's." },
    Clue { weight: 4, holds: is_unframed, reason: "Another file has a frame, a caption or an app's screen around it." },
    Clue { weight: 3, holds: has_more_detail, reason: "It has more pixels than another file for the same content." },
    Clue {
        weight: 2,
        holds: |this, other| this.sent.zip(other.sent).is_some_and(|(this, other)| this < other),
        reason: "Its e-mail was sent earlier than another file's.",
    },
    Clue {
        weight: 1,
        holds: |this, other| this.quality() > other.quality() + 2 && !this.is_decoded() && !other.is_decoded(),
        reason: "It is less compressed than another file, which says little.",
    },
];

impl Contender<'_> {
    /// Other formats count as better than any JPEG.
    fn quality(&self) -> u16 {
        self.picture.image.traits.jpeg_quality.map_or(103, u16::from)
    }

    /// Whether its bytes may be a PNG of ours, which says nothing of how it was compressed.
    fn is_decoded(&self) -> bool {
        let is_file = matches!(self.picture.kind, PartKind::Image | PartKind::Member | PartKind::Attachment);
        self.picture.image.traits.jpeg_quality.is_none() && !is_file
    }

    fn is_photograph(&self) -> bool {
        self.picture.image.is_photograph()
    }

    fn is_larger(&self) -> bool {
        self.scale.is_some_and(|scale| scale < 0.92)
    }
}

fn is_rephotographed(this: &Contender, other: &Contender) -> bool {
    this.is_slanted && this.side.shared > other.side.shared + CLEARLY
}

fn shows_more(this: &Contender, other: &Contender) -> bool {
    // A picture with far finer pixels is rather the source of an inset than a crop.
    let is_as_fine = this.scale.is_some_and(|scale| scale < 1.7);
    let has_more = if this.is_photograph() || other.is_photograph() {
        this.side.beyond > other.side.beyond + CLEARLY
    } else {
        this.side.shared + CLEARLY < other.side.shared
    };
    has_more && is_as_fine && !this.is_slanted
}

fn is_unframed(this: &Contender, other: &Contender) -> bool {
    this.is_photograph()
        && this.side.shared > other.side.shared + CLEARLY
        && !shows_more(other, this)
        && !this.is_slanted
}

fn has_colour(this: &Contender, other: &Contender) -> bool {
    this.history.zip(other.history).is_some_and(|(this, other)| !this.is_gray && other.is_gray)
}

fn is_earlier_save(this: &Contender, other: &Contender) -> bool {
    /// An estimate from a camera's own tables is this rough.
    const SLACK: u8 = 4;
    let qualities =
        this.picture.image.traits.jpeg_quality.zip(other.history.and_then(|history| history.earlier_quality));
    // Resizing erases the trace, so between two sizes a likeness is chance.
    qualities.is_some_and(|(this, earlier)| this.abs_diff(earlier) <= SLACK) && !this.is_larger() && !other.is_larger()
}

fn is_unenlarged(_: &Contender, other: &Contender) -> bool {
    other.is_larger() && other.history.is_some_and(|history| history.is_enlarged)
}

fn is_taken_earlier(this: &Contender, other: &Contender) -> bool {
    // By the clock on the wall, as few files give their offset. A date alone is not compared.
    let [this, other] = [this, other].map(|party| party.picture.image.traits.taken.as_deref()?.get(..19));
    this.zip(other).is_some_and(|(this, other)| this < other)
}

fn has_more_detail(this: &Contender, other: &Contender) -> bool {
    // Enlarging adds pixels and no information, so a larger JPEG in fewer bytes proves nothing.
    let bytes = |party: &Contender| party.picture.image.length as f64 * party.side.shared;
    this.is_larger()
        && (bytes(this) > bytes(other) && !this.is_decoded() || other.picture.image.traits.jpeg_quality.is_none())
}

/// The leader against one rival.
struct Matchup<'a> {
    rival: &'a IndexedPicture,
    /// This says which clues hold for the leader.
    clues: [bool; CLUES.len()],
    lead: i32,
}

fn matchup<'a>(files: [&'a IndexedPicture; 2], relation: &Relation, readings: &Readings) -> Matchup<'a> {
    let [leader, rival] = [0, 1].map(|side| Contender {
        picture: files[side],
        side: relation.sides[side],
        scale: relation.scale_from(side),
        is_slanted: relation.likeness.transform.as_ref().is_some_and(|transform| transform.homography.is_some()),
        history: readings.histories.get(&files[side].image.id).copied().flatten(),
        sent: readings.sent.get(&files[side].place()).copied(),
    });
    let weight =
        |this, other| CLUES.iter().filter(|clue| (clue.holds)(this, other)).map(|clue| clue.weight).sum::<i32>();
    let clues = CLUES.each_ref().map(|clue| (clue.holds)(&leader, &rival));
    Matchup { rival: files[1], clues, lead: weight(&leader, &rival) - weight(&rival, &leader) }
}

/// A good guess spares rounds: camera data, no editor, the most picture with the least frame, then a file of its
/// own, the first to be sent, and the oldest.
fn first_guess<'a>(files: &[&'a IndexedPicture], readings: &Readings) -> &'a IndexedPicture {
    let rank = |picture: &&IndexedPicture| {
        let image = &picture.image;
        let unframed =
            (image.traits.picture_pixels as f64).powi(3) / (f64::from(image.width) * f64::from(image.height)).powi(2);
        (
            Reverse((image.traits.has_camera, !image.traits.is_edited, unframed.log(1.3) as i32)),
            !picture.part.is_whole(),
            readings.sent.get(&picture.place()).copied().unwrap_or(i64::MAX),
            picture.file.modified,
        )
    };
    files.iter().copied().min_by_key(rank).expect("a family has files")
}

pub struct Choice<'a> {
    pub best: &'a IndexedPicture,
    pub best_because: Vec<String>,
    pub has_evidence: bool,
    /// Nothing puts these files after the best one.
    pub ties: HashSet<Place<'a>>,
}

fn choice<'a>(best: &'a IndexedPicture, matchups: &[Matchup<'a>]) -> Choice<'a> {
    let is_given = |&(at, _): &(usize, &Clue)| matchups.iter().any(|matchup| matchup.lead > 0 && matchup.clues[at]);
    let mut reasons: Vec<String> =
        CLUES.iter().enumerate().filter(is_given).map(|(_, clue)| clue.reason.into()).collect();
    let has_evidence = matchups.is_empty() || !reasons.is_empty();
    let ties: HashSet<_> =
        matchups.iter().filter(|matchup| matchup.lead <= 0).map(|matchup| matchup.rival.place()).collect();
    match ties.len() {
        0 if matchups.is_empty() => reasons.push("The others are collages that hold it.".into()),
        0 => {}
        _ if reasons.is_empty() => reasons.push("Nothing tells which file came first.".into()),
        open => reasons.push(format!("Nothing tells it from {open} of the other files.")),
    }
    Choice { best, best_because: reasons, has_evidence, ties }
}

/// It takes two e-mails for their dates to tell anything, so a lone part is not read.
fn dates_sent<'a>(collection: &dyn Collection, files: &[&'a IndexedPicture]) -> Result<HashMap<Place<'a>, i64>> {
    let parts: Vec<_> = files.iter().copied().filter(|picture| !picture.part.is_whole()).collect();
    let mut dates = HashMap::new();
    if parts.len() > 1 {
        for part in parts {
            dates.extend(collection.sent(part)?.map(|time| (part.place(), time)));
        }
    }
    Ok(dates)
}

pub fn original<'a>(collection: &dyn Collection, files: &[&'a IndexedPicture]) -> Result<Choice<'a>> {
    let mut readings = Readings { sent: dates_sent(collection, files)?, ..Readings::default() };
    let (mut leader, mut rounds) = (first_guess(files, &readings), 0);
    loop {
        let rivals = files.iter().copied().filter(|&file| !std::ptr::eq(file, leader));
        let pairs: Vec<_> = rivals.clone().map(|rival| (leader.image.id, rival.image.id)).collect();
        let relations = collection.index().verdicts(&pairs)?;
        let mut matchups: Vec<_> =
            rivals.zip(&relations).map(|(rival, relation)| matchup([leader, rival], relation, &readings)).collect();
        matchups.sort_by_key(|matchup| matchup.lead);
        if let Some(stronger) = matchups.first().filter(|matchup| matchup.lead < 0 && rounds < ROUNDS) {
            (leader, rounds) = (stronger.rival, rounds + 1);
            continue;
        }
        let unlike = matchups.iter().filter(|matchup| matchup.rival.image.id != leader.image.id);
        let is_close = unlike.clone().next().is_some_and(|closest| closest.lead < CLEAR_LEAD);
        if !is_close || readings.histories.contains_key(&leader.image.id) {
            return Ok(choice(leader, &matchups));
        }
        let history = collection.history(leader)?;
        readings.histories.insert(leader.image.id, history);
        if history.is_some_and(|history| history.is_gray) {
            for matchup in unlike.take(COLOUR_RIVALS) {
                readings.histories.insert(matchup.rival.image.id, collection.history(matchup.rival)?);
            }
        }
    }
}
