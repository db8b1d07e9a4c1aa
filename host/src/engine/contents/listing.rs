//! Opens a file's containers, depth first, and lists what is in them.

use super::remark::{Remark, RemarkKind};
use super::unpacker::{MAX_MEMBERS, StepError, Unpacker, Work, too_many_members};
use crate::engine::base::{Error, Input, PartId, Result, Size, promises_pictures};
use crate::engine::contents::PartKind;
use crate::engine::file::checked_hex;
use crate::engine::sandbox::api::unpacking;
use crate::engine::sandbox::{Engine, Lane, Lift, ensure, lift_list, lift_record};
use std::collections::HashSet;

/// Up to this size, a picture that recurs anywhere in a file is taken for a logo. A larger one that recurs in
/// another document is what a reviewer looks for.
const MAX_LOGO_PIXELS: u64 = 100_000;

pub const MISNAMED: &str = "It is empty or mere text, although its name promises more.";

/// Something that a container holds. `wit/unpacking.wit` explains the fields.
#[derive(Clone)]
pub struct Member {
    pub id: PartId,
    pub kind: PartKind,
    pub name: Option<String>,
    pub page: Option<u32>,
    pub seconds: Option<f64>,
}

lift_record!(unpacking::Member => Member { id, kind, name, page, seconds });

pub struct ListedPicture {
    pub member: Member,
    pub format: String,
    pub size: Size,
    /// It has one if its bytes are stored whole.
    pub sha256: Option<String>,
}

pub struct ListedContainer {
    pub member: Member,
    pub format: String,
}

/// Something that may hold a picture, and was not read: a member, or what a container's members leave out.
pub struct Unread {
    pub id: PartId,
    pub name: Option<String>,
    pub kind: RemarkKind,
    pub reason: String,
}

impl Unread {
    fn of(member: Member, reason: String) -> Self {
        Self { id: member.id, name: member.name, kind: member.kind.remark_if_unread(), reason }
    }
}

/// This is what a file or a member is.
pub enum Content {
    Picture(unpacking::PictureFacts),
    Container,
    /// It may hold pictures, and this says why we cannot tell.
    Foreign(String),
    NoPicture,
}

impl Lift<Content> for unpacking::Content {
    fn lift(self) -> Result<Content> {
        Ok(match self {
            Self::Picture(facts) => Content::Picture(facts),
            Self::Container => Content::Container,
            Self::Foreign(what) => {
                Content::Foreign(format!("This is {}, which we do not decode.", Lift::<String>::lift(what)?))
            }
            Self::Other => Content::NoPicture,
        })
    }
}

/// This is what a file holds at all depths, in its own order. The ids are those within that file.
#[derive(Default)]
pub struct Listing {
    pub format: String,
    pub pictures: Vec<ListedPicture>,
    pub containers: Vec<ListedContainer>,
    pub unread: Vec<Unread>,
    /// These members can hold no picture.
    pub others: Vec<PartId>,
    /// These say what was sampled, and which containers are documents or signed.
    pub remarks: Vec<Remark>,
    pub warnings: Vec<String>,
    /// Says whether another try or another setting might read more.
    pub may_change: bool,
    /// This says why the first member that failed did.
    first_problem: Option<Error>,
}

enum Task {
    /// The members of this one, or of the file itself, are to be listed.
    Open(Option<Member>),
    Examine(Member),
}

struct Lister {
    tasks: Vec<Task>,
    listing: Listing,
    member_count: u64,
    /// Each digest stands with the container that it may not recur in.
    digests: HashSet<(Option<PartId>, String)>,
}

impl Lister {
    fn add_coverage(&mut self, container: Option<&Member>, coverage: unpacking::Coverage) -> Result<()> {
        let (gaps, sampling): (Vec<String>, Option<String>) = (coverage.gaps.lift()?, coverage.sampling.lift()?);
        let (id, name) = container.map(|member| (member.id.clone(), member.name.clone())).unwrap_or_default();
        for reason in gaps {
            self.listing.unread.push(Unread {
                id: id.clone(),
                name: name.clone(),
                kind: RemarkKind::Undecoded,
                reason,
            });
        }
        self.listing.remarks.extend(sampling.map(|text| Remark::new(&id, RemarkKind::Sampled, text)));
        self.listing.remarks.extend(coverage.may_have_credentials.then(|| Remark::new(&id, RemarkKind::Signed, "")));
        // A motion photo's video belongs to its photo.
        let is_document = coverage.is_document && container.is_none_or(|member| member.kind != PartKind::Video);
        self.listing.remarks.extend(is_document.then(|| Remark::new(&id, RemarkKind::Document, "")));
        Ok(())
    }

    fn open(&mut self, container: Option<Member>, level: unpacking::Listing) -> Result<(), StepError> {
        let members: Vec<Member> = lift_list(level.members, MAX_MEMBERS as usize + 1)?;
        let (format, warnings): (String, Vec<String>) = (level.format.lift()?, level.warnings.lift()?);
        let id = container.as_ref().map_or(PartId::WHOLE, |container| container.id.clone());
        ensure(members.iter().all(|member| member.id.container() == id))?;
        self.member_count += members.len() as u64;
        if self.member_count > MAX_MEMBERS.into() {
            return Err(StepError::Fatal(too_many_members(self.member_count)));
        }
        self.tasks.pop();
        self.tasks.extend(members.into_iter().rev().map(Task::Examine));
        match container {
            Some(member) => {
                self.listing.warnings.extend(warnings.iter().map(|warning| format!("Part {id}: {warning}")));
                self.listing.containers.push(ListedContainer { member, format });
            }
            None => (self.listing.format, self.listing.warnings) = (format, warnings),
        }
        Ok(())
    }

    /// An archive's members are files in their own right, and each is listed.
    fn is_repeat(&mut self, member: &Member, size: Size, digest: &str) -> bool {
        let scope = (size.pixels() > MAX_LOGO_PIXELS).then(|| member.id.container());
        matches!(member.kind, PartKind::Embedded | PartKind::Attachment) && !self.digests.insert((scope, digest.into()))
    }

    /// Returns whether it has parts of its own that are still to be listed.
    fn add_picture(&mut self, member: Member, facts: unpacking::PictureFacts) -> Result<bool> {
        let (size, digest): (Size, _) = (facts.size.lift()?, facts.digest.map(checked_hex).transpose()?);
        let format = facts.format.lift()?;
        if digest.as_ref().is_some_and(|digest| self.is_repeat(&member, size, digest)) {
            return Ok(false);
        }
        self.listing.pictures.push(ListedPicture { member, format, size, sha256: digest.filter(|_| facts.is_stored) });
        Ok(facts.has_parts)
    }

    fn examined(&mut self, member: Member, content: Content) -> Result<()> {
        let has_members = match &content {
            Content::Picture(facts) => self.add_picture(member.clone(), facts.clone())?,
            other => matches!(other, Content::Container),
        };
        self.tasks.pop();
        match content {
            _ if has_members => self.tasks.push(Task::Open(Some(member))),
            Content::Foreign(reason) => self.listing.unread.push(Unread::of(member, reason)),
            Content::NoPicture if member.name.as_ref().is_some_and(|name| promises_pictures(name.as_ref())) => {
                self.listing.unread.push(Unread { kind: RemarkKind::Gap, ..Unread::of(member, MISNAMED.into()) })
            }
            Content::NoPicture => self.listing.others.push(member.id),
            Content::Picture(_) | Content::Container => {}
        }
        Ok(())
    }
}

impl Work for Lister {
    fn is_done(&self) -> bool {
        self.tasks.is_empty()
    }

    fn step(&mut self, unpacker: &mut Unpacker) -> Result<(), StepError> {
        match self.tasks.last() {
            Some(Task::Open(container)) => {
                let id = container.as_ref().map_or("", |container| container.id.as_str());
                let level = unpacker.call(|methods, store, document| methods.call_members(store, document, id))?;
                let coverage = unpacker.call(|methods, store, document| methods.call_coverage(store, document, id))?;
                let container = container.clone();
                self.add_coverage(container.as_ref(), coverage)?;
                self.open(container, level)
            }
            Some(Task::Examine(member)) => {
                let id = member.id.as_str();
                let content = unpacker.call(|methods, store, document| methods.call_examine(store, document, id))?;
                Ok(self.examined(member.clone(), content.lift()?)?)
            }
            None => Ok(()),
        }
    }

    fn write_off(&mut self, error: Error) -> Result<()> {
        let Some(Task::Open(Some(member)) | Task::Examine(member)) = self.tasks.pop() else { return Err(error) };
        self.listing.may_change |= !error.is_permanent();
        let message = format!("No picture in the file can be read. Part {}: {error}", member.id);
        self.listing.unread.push(Unread::of(member, error.message.clone()));
        self.listing.first_problem.get_or_insert(Error { message, ..error });
        Ok(())
    }
}

impl Listing {
    /// A file of which nothing could be read, such as an encrypted archive, is an error.
    pub fn unless_unreadable(mut self) -> Result<Self> {
        self.first_problem.take().filter(|_| self.pictures.is_empty()).map_or(Ok(self), Err)
    }
}

impl Engine {
    pub(super) fn listing(&self, lane: Lane, input: &Input) -> Result<Listing> {
        let (listing, digests) = Default::default();
        let mut lister = Lister { tasks: vec![Task::Open(None)], listing, member_count: 0, digests };
        self.work_through(lane, input, &mut lister)?;
        Ok(lister.listing)
    }

    /// Says what a file itself is.
    pub(super) fn content_of(&self, input: &Input) -> Result<Content> {
        self.unpack(input, |unpacker| {
            unpacker.call(|methods, store, document| methods.call_examine(store, document, ""))
        })?
        .lift()
    }
}
