//! Inspects any file. One that is no picture is inspected itself, and then what it holds.

use crate::engine::base::{Deadline, Input, PartId, Result};
use crate::engine::contents::{Item, Remark, RemarkKind, Scope, Visited, Visitor};
use crate::engine::file::{ContentFindings, Depth, DocumentChecks, Inspection};
use crate::engine::sandbox::{Engine, Lift};
use std::collections::HashMap;
use std::time::Instant;

/// So many pictures of one file are inspected, and as many documents. A review takes all, and keeps its work.
const MAX_INSPECTED: usize = 64;

/// These are the parts of one file that have been inspected, from which a later call goes on.
#[derive(Clone, Default)]
pub struct InspectedParts {
    /// This is the digest of that file.
    sha256: String,
    inspections: HashMap<PartId, Inspection>,
}

/// Its value is false for the pictures beyond the limit, which are then not taken out.
struct PartInspector<'a> {
    engine: Engine,
    depth: Depth,
    count: usize,
    deadline: Deadline,
    done: &'a mut HashMap<PartId, Inspection>,
}

impl Visitor for PartInspector<'_> {
    type Value = bool;

    fn visit(&mut self, item: &Item, input: &Input) -> Result<Visited<bool>> {
        self.done.insert(item.part.clone(), self.engine.inspect_picture(input, self.depth)?);
        Ok(Visited { value: true, has_parts: false, may_change: false })
    }

    fn deadline(&self) -> Option<&Deadline> {
        Some(&self.deadline)
    }

    fn recall(&mut self, item: &Item) -> Result<Option<bool>> {
        self.count += 1;
        Ok(if self.count > MAX_INSPECTED { Some(false) } else { self.done.contains_key(&item.part).then_some(true) })
    }
}

impl PartInspector<'_> {
    /// Inspects a document within `file`, and gives a remark instead if it does not.
    fn inspect_inner(&mut self, file: &Input, part: &PartId, is_signed: bool) -> Result<Option<Remark>> {
        if self.done.contains_key(part) {
            return Ok(None);
        } else if self.deadline.has_passed() {
            return Ok(Some(Remark::left(part)));
        }
        let inner = self.engine.open_part(file, part);
        match inner.and_then(|inner| self.engine.inspect_document(&inner, self.depth, is_signed)) {
            Ok(inspection) => self.done.insert(part.clone(), inspection),
            Err(error) => return Ok(Some(Remark::new(part, RemarkKind::Gap, error.unless_fatal()?.message))),
        };
        self.deadline.note_work();
        Ok(None)
    }
}

fn beyond_the_limit(part: &PartId) -> Remark {
    let text = format!(
        "An inspection takes {MAX_INSPECTED} pictures and as many documents of one file. Name this part, or review the folder."
    );
    Remark::new(part, RemarkKind::Gap, text)
}

/// `parts` are those of `done` that count, in the order of the file. `outer` is the file's own id.
fn content_findings(outer: &PartId, parts: &[PartId], done: &InspectedParts, remarks: Vec<Remark>) -> ContentFindings {
    let mut contents = ContentFindings::default();
    for remark in remarks {
        contents.left_count += usize::from(remark.kind == RemarkKind::Pending);
        if remark.is_gap() {
            contents.add_gap(&outer.join(&remark.part), remark.text);
        } else if remark.kind == RemarkKind::Sampled {
            contents.add_sampling(remark.text);
        }
    }
    for (part, inspection) in parts.iter().filter_map(|part| Some((part, done.inspections.get(part)?))) {
        contents.add(&outer.join(part), inspection);
    }
    contents
}

impl Engine {
    /// Inspects a file that is no picture, without what it holds.
    pub(crate) fn inspect_document(
        &self,
        input: &Input,
        depth: Depth,
        may_have_credentials: bool,
    ) -> Result<Inspection> {
        let (exif, document) = self.describe_document(input)?;
        let findings = self.unpack(input, |unpacker| {
            unpacker.call(|methods, store, document| methods.call_findings(store, document))
        })?;
        self.run_document_checks(
            input,
            depth,
            DocumentChecks { exif, document, findings: findings.lift()?, may_have_credentials },
        )
    }

    fn inspect_with_contents(
        &self,
        input: &Input,
        depth: Depth,
        end: Option<Instant>,
        done: &mut InspectedParts,
    ) -> Result<Inspection> {
        if done.sha256 != input.digest()? {
            *done = InspectedParts { sha256: input.digest()?.into(), ..InspectedParts::default() };
        }
        let (engine, deadline) = (self.in_bulk(), Deadline::at(end));
        let mut inspector = PartInspector { engine, depth, count: 0, deadline, done: &mut done.inspections };
        let walked = self.walk(Ok(input.clone()), Scope::DistinctPictures, &mut inspector)?;
        let of_kind = |kind| walked.remarks.iter().filter(move |remark| remark.kind == kind).map(|remark| &remark.part);
        let is_signed = |part: &PartId| of_kind(RemarkKind::Signed).any(|signed| signed == part);
        let inspection = self.inspect_document(input, depth, is_signed(&PartId::WHOLE))?;

        let (mut parts, mut remarks) = (Vec::new(), walked.remarks.clone());
        for part in of_kind(RemarkKind::Document).filter(|part| !part.is_whole()) {
            if parts.len() < MAX_INSPECTED {
                remarks.extend(inspector.inspect_inner(input, part, is_signed(part))?);
                parts.push(part.clone());
            } else {
                remarks.push(beyond_the_limit(part));
            }
        }
        for (item, is_inspected) in &walked.items {
            if *is_inspected { parts.push(item.part.clone()) } else { remarks.push(beyond_the_limit(&item.part)) }
        }
        let contents = content_findings(&input.part_id(), &parts, done, remarks);
        self.sum_up(Inspection { contents: Some(contents), ..inspection })
    }

    /// Runs every check of this depth. One that fails is `not_applicable`, with a warning.
    pub fn inspect(&self, input: &Input, depth: Depth) -> Result<Inspection> {
        self.inspect_until(input, depth, None, &mut InspectedParts::default())
    }

    /// Does the same, but begins no part of the file after `end`. It goes on from `done`, and adds to that.
    pub(crate) fn inspect_until(
        &self,
        input: &Input,
        depth: Depth,
        end: Option<Instant>,
        done: &mut InspectedParts,
    ) -> Result<Inspection> {
        match self.inspect_picture(input, depth) {
            Err(error) if error.details.is_container => self.inspect_with_contents(input, depth, end, done),
            outcome => outcome,
        }
    }
}
