//! `fill INDEX FOLDER TOTAL SAMPLE...` fills a benchmark's index up to TOTAL pictures with synthetic entries.
//!
//! An entry has all the rows of a real one. Its file, below FOLDER, does not exist, and its fingerprint is a copy of
//! that of a SAMPLE image. Each of its keys joins the lowest bits of one key of those images to the rest of another, so
//! that buckets are as uneven as real ones.

#[path = "../../host/src/engine/store/database/postings.rs"]
#[allow(dead_code, reason = "only adding is needed here")]
mod postings;

use image_forensics::{Config, Engine, Input};
use postings::Key;
use rusqlite::{Connection, params};

type Result<T> = std::result::Result<T, Box<dyn std::error::Error>>;

const LOWEST_BITS: u64 = (1 << 16) - 1;
/// Their postings take 200 MB.
const AT_ONCE: i64 = 50_000;

/// An image's id in the index, and its keys.
fn sample(engine: &Engine, index: &Connection, path: &str) -> Result<(i64, Vec<u64>)> {
    let keyed = engine.keyed_pictures(&Input::open(path)?)?.remove(0).1?;
    Ok((
        index.query_row("SELECT id FROM images WHERE sha256 = unhex(?)", [keyed.sha256], |row| row.get(0))?,
        keyed.keys,
    ))
}

/// Returns its id.
fn add_rows(index: &Connection, folder: &str, number: i64, model: i64) -> Result<i64> {
    let sql = "INSERT INTO images SELECT NULL, randomblob(32), width, height, length, traits, 0, NULL FROM images WHERE id = ?";
    index.prepare_cached(sql)?.execute([model])?;
    let (id, folder) = (index.last_insert_rowid(), format!("{folder}/{:03}/", number / 1000));
    index.prepare_cached("INSERT INTO prints SELECT ?, data FROM prints WHERE image = ?")?.execute([id, model])?;
    let sql = "INSERT INTO files SELECT ?, part, ?, kind, stamp, ?, NULL FROM files WHERE image = ? LIMIT 1";
    let path = format!("{folder}{number}.jpg").into_bytes();
    index.prepare_cached(sql)?.execute(params![path, folder.len() as i64, id, model])?;
    Ok(id)
}

fn main() -> Result<()> {
    let arguments: Vec<String> = std::env::args().skip(1).collect();
    let [index, folder, total, paths @ ..] = &arguments[..] else {
        return Err("usage: fill INDEX FOLDER TOTAL SAMPLE...".into());
    };
    let (engine, index, total) = (Engine::new(Config::from_env()?), Connection::open(index)?, total.parse::<i64>()?);
    let samples = paths.iter().map(|path| sample(&engine, &index, path)).collect::<Result<Vec<_>>>()?;
    let (keys, mut rng) = (Vec::from_iter(samples.iter().flat_map(|sample| &sample.1)), fastrand::Rng::with_seed(0));
    index.execute_batch("PRAGMA journal_mode = OFF; PRAGMA synchronous = OFF; PRAGMA cache_size = -500000")?;
    let present: i64 = index.query_row("SELECT count(*) FROM images", [], |row| row.get(0))?;
    for first in (present..total).step_by(AT_ONCE as usize) {
        let (change, mut all) = (index.unchecked_transaction()?, Vec::new());
        for number in first..total.min(first + AT_ONCE) {
            let (model, own_keys) = &samples[rng.usize(..samples.len())];
            let (id, mut any) = (add_rows(&change, folder, number, *model)?, || keys[rng.usize(..keys.len())]);
            all.extend(own_keys.iter().map(|_| (Key::new(any() & LOWEST_BITS | any() & !LOWEST_BITS), id)));
        }
        postings::add(&change, all)?;
        change.commit()?;
    }
    Ok(index.execute_batch("PRAGMA journal_mode = WAL")?)
}
