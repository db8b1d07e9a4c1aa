//! What an image is: facts, EXIF, hashes, and whether two images are the same.

use super::Tools;
use super::reply::{self, Call, Reply};
use crate::error::{Error, Result, printable};
use crate::sandbox::api::{case_name, matching, metadata};
use crate::source::locator::Locator;
use serde_json::{Value, json};

/// Nearly every JPEG's metadata ends within this much.
const HEAD_BYTES: u64 = 192 << 10;
const MAX_TAG_BYTES: usize = 64 << 20;

pub const ALGORITHMS: [&str; 9] =
    ["sha256", "phash", "phash_upright", "dhash", "ahash", "whash", "pdq", "blockhash", "double_gradient"];

pub fn facts_json(facts: &metadata::Facts, length: u64) -> Value {
    let mut data = json!(facts);
    data.as_object_mut().into_iter().for_each(|data| _ = data.shift_insert(4, "file_size_bytes".into(), length.into()));
    data
}

pub fn match_json(likeness: &matching::Likeness) -> Value {
    let mut data = json!(likeness);
    data["verdict"] = case_name(likeness.verdict).into();
    data
}

impl Tools {
    pub async fn facts(&self, call: &Call, url: &Locator) -> Result<Reply> {
        let source = self.open(call, url).await?;
        let facts = self
            .analyse([&source], |store, guest, [source]| {
                guest.forensics_image_metadata().call_read_facts(store, &source.input()?)
            })
            .await?;
        Ok(Reply::about(&[&source], facts_json(&facts, source.length)))
    }

    pub async fn exif(&self, call: &Call, url: &Locator, all_tags: bool, cursor: Option<&str>) -> Result<Reply> {
        let source = self.open(call, url).await?;
        let all_tags = all_tags || cursor.is_some();
        // The audit log wants the digest of the whole file.
        let head_will_do = !all_tags && call.inputs.is_none() && source.length > HEAD_BYTES;
        let read = self.analyse([&source], move |store, guest, [source]| {
            let metadata = guest.forensics_image_metadata();
            if head_will_do
                && let Some(exif) = metadata.call_read_exif_from_head(&mut *store, &source.head(HEAD_BYTES)?)?
            {
                return Ok(Ok((exif, None)));
            }
            let input = source.input()?;
            let exif = metadata.call_read_exif(&mut *store, &input)?;
            store.set_hostcall_fuel(MAX_TAG_BYTES);
            let tags = all_tags.then(|| metadata.call_read_tags(store, &input)).transpose()?;
            Ok(exif.and_then(|exif| Ok((exif, tags.transpose()?))))
        });
        let (exif, tags) = read.await?;
        let mut reply = Reply::about(&[&source], json!(exif));
        if let Some(tags) = tags {
            let state = source.sha256().unwrap_or_default();
            let [start] = reply::positions(cursor, state)?;
            let page = reply::page(
                tags.iter().skip(start).map(|tag| json!(tag)),
                call.page_bytes.saturating_sub(reply.data.to_string().len()),
            );
            let end = start.saturating_add(page.len());
            reply.meta["pagination"]["next_cursor"] = (end < tags.len()).then(|| reply::cursor(&[end], state)).into();
            reply.data["tag_count"] = tags.len().into();
            reply.data["all_tags"] = page.into();
        }
        Ok(reply)
    }

    pub async fn hashes(&self, call: &Call, url: &Locator, extra: &[String]) -> Result<Reply> {
        let extra: Vec<_> = extra.iter().map(|name| name.trim().to_lowercase()).collect();
        if let Some(unknown) = extra.iter().find(|name| !ALGORITHMS.contains(&name.as_str())) {
            let message = format!("Unknown algorithm. Choose from {}.", ALGORITHMS.join(", "));
            return Err(Error::invalid(message).with("field", "algorithms").with("value", printable(unknown, 100)));
        }
        // SHA-256 is several times quicker outside the sandbox.
        let names: Vec<String> = ALGORITHMS[1..]
            .iter()
            .map(|&name| name.into())
            .filter(|name| name == "phash" || extra.contains(name))
            .collect();
        let (source, asked) = (self.open(call, url).await?, names.clone());
        let gray = !names.iter().any(|name| name == "blockhash" || name == "double_gradient");
        let hashes = self
            .analyse_pixels([&source], gray, move |store, guest, [source]| {
                guest.forensics_image_hashing().call_compute(store, &source.input()?, &asked)
            })
            .await?;
        let mut data = json!({ "sha256": source.sha256(), "warnings": hashes.warnings });
        for (name, hash) in names.iter().zip(hashes.values) {
            data[name] = hash.hex.into();
        }
        if let Some(quality) = hashes.pdq_quality {
            data["pdq_quality"] = quality.into();
        }
        Ok(Reply::about(&[&source], data))
    }

    pub async fn compare(&self, call: &Call, a: &Locator, b: &Locator) -> Result<Reply> {
        let (a, b) = self.open_pair(call, a, b).await?;
        let found = self
            .analyse_pixels([&a, &b], false, |store, guest, [a, b]| {
                guest.forensics_image_matching().call_compare(store, &a.input()?, &b.input()?)
            })
            .await?;
        let bits = |hash| u64::from_str_radix(hash, 16).map_err(Error::internal);
        let distance = (bits(&found.phash_a)? ^ bits(&found.phash_b)?).count_ones();
        let data = json!({
            "exact_match": a.sha256() == b.sha256(),
            "hamming_distance": distance,
            "perceptual_similarity": 100.0 * (1.0 - f64::from(distance) / 64.0),
            "sha256_a": a.sha256(),
            "sha256_b": b.sha256(),
            "phash_a": found.phash_a,
            "phash_b": found.phash_b,
            "size_a": found.size_a,
            "size_b": found.size_b,
            "match": match_json(&found.likeness),
            "warnings": found.warnings,
        });
        Ok(Reply::about(&[&a, &b], data))
    }
}
