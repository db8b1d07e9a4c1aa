//! Inspects any file. One that is no picture is inspected itself, and then what it holds.

use crate::engine::base::{Input, PartId, Result};
use crate::engine::contents::{Item, RemarkKind, Scope, Visited, Visitor};
use crate::engine::file::{ContentFindings, Depth, DocumentChecks, Inspection};
use crate::engine::sandbox::{Engine, Lift};

/// So many pictures of one file are inspected, and as many documents. A review takes all, and keeps its work.
const MAX_INSPECTED: usize = 64;

/// Gives None for the pictures beyond the limit, which are then not taken out.
struct PictureInspector {
    engine: Engine,
    depth: Depth,
    count: usize,
}

impl Visitor for PictureInspector {
    type Value = Option<Inspection>;

    fn visit(&mut self, _: &Item, input: &Input) -> Result<Visited<Self::Value>> {
        Ok(Visited {
            value: Some(self.engine.inspect_picture(input, self.depth)?),
            has_parts: false,
            may_change: false,
        })
    }

    fn recall(&mut self, _: &Item) -> Result<Option<Self::Value>> {
        self.count += 1;
        Ok((self.count > MAX_INSPECTED).then_some(None))
    }
}

fn beyond_the_limit() -> String {
    format!(
        "An inspection takes {MAX_INSPECTED} pictures and as many documents of one file. Name this part, or review the folder."
    )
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

    fn inspect_with_contents(&self, input: &Input, depth: Depth) -> Result<Inspection> {
        let mut inspector = PictureInspector { engine: self.in_bulk(), depth, count: 0 };
        let walked = self.walk(Ok(input.clone()), Scope::DistinctPictures, &mut inspector)?;
        let is_signed = |part: &PartId| {
            walked.remarks.iter().any(|remark| remark.kind == RemarkKind::Signed && remark.part == *part)
        };
        let inspection = self.inspect_document(input, depth, is_signed(&PartId::WHOLE))?;
        let (mut contents, outer) = (ContentFindings::default(), input.part_id());
        for remark in &walked.remarks {
            let part = outer.join(&remark.part);
            match remark.kind {
                RemarkKind::Document if remark.part.is_whole() => {}
                RemarkKind::Document if contents.document_count >= MAX_INSPECTED => {
                    contents.add_gap(&part, beyond_the_limit())
                }
                RemarkKind::Document => {
                    let inner = self.open_part(input, &remark.part);
                    match inner
                        .and_then(|inner| inspector.engine.inspect_document(&inner, depth, is_signed(&remark.part)))
                    {
                        Ok(inner) => contents.add(&part, inner),
                        Err(error) => contents.add_gap(&part, error.unless_fatal()?.message),
                    }
                }
                RemarkKind::Sampled => contents.add_sampling(remark.text.clone()),
                _ if remark.is_gap() => contents.add_gap(&part, remark.text.clone()),
                _ => {}
            }
        }
        for (item, picture) in walked.items {
            match picture {
                Some(picture) => contents.add(&outer.join(&item.part), picture),
                None => contents.add_gap(&outer.join(&item.part), beyond_the_limit()),
            }
        }
        Ok(Inspection { contents: Some(contents), ..inspection }.summed_up())
    }

    /// Runs every check of this depth. One that fails is `not_applicable`, with a warning.
    pub fn inspect(&self, input: &Input, depth: Depth) -> Result<Inspection> {
        match self.inspect_picture(input, depth) {
            Err(error) if error.details.is_container => self.inspect_with_contents(input, depth),
            outcome => outcome,
        }
    }
}
