//! A gzip file, whose one member is mostly a TAR archive.

use crate::api::{Kind, Listing, Member, Result};
use crate::bytes::Bytes;
use crate::container::{Container, Glimpse, Taken, place};
use crate::files;
use crate::limits::Budget;
use flate2::bufread::GzDecoder;
use image_forensics_core::containers::document::HEAD_BYTES;
use std::io::{self, BufRead, BufReader, Read};
use std::rc::Rc;

pub struct Gzip {
    bytes: Bytes,
    name: Option<String>,
    budget: Rc<Budget>,
}

/// Reads the streams of a gzip file one after the other. Unlike `MultiGzDecoder` it takes the zeros that `tar` pads
/// its output with.
struct Streams(Option<GzDecoder<BufReader<crate::bytes::Reader>>>);

impl Read for Streams {
    fn read(&mut self, out: &mut [u8]) -> io::Result<usize> {
        while let Some(mut stream) = self.0.take() {
            let length = stream.read(out)?;
            if length > 0 || out.is_empty() {
                self.0 = Some(stream);
                return Ok(length);
            }
            let mut rest = stream.into_inner();
            while let zeros @ 1.. = rest.fill_buf()?.iter().take_while(|&&byte| byte == 0).count() {
                rest.consume(zeros);
            }
            self.0 = (!rest.fill_buf()?.is_empty()).then(|| GzDecoder::new(rest));
        }
        Ok(0)
    }
}

impl Gzip {
    pub fn open(bytes: Bytes, budget: Rc<Budget>) -> Self {
        let stream = GzDecoder::new(bytes.reader());
        let name = stream.header().and_then(|header| header.filename());
        Self { name: name.map(|name| String::from_utf8_lossy(name).into()), bytes, budget }
    }

    fn unpack(&self, id: &str, most: u64) -> Result<Vec<u8>> {
        place(id, "", 1)?;
        self.budget.unpack(Streams(Some(GzDecoder::new(self.bytes.reader()))).take(most), 0)
    }
}

impl Container for Gzip {
    fn format(&self) -> &'static str {
        "GZIP"
    }

    fn list(&self) -> Result<Listing> {
        Ok(Listing::of(self.format(), vec![Member::new(1, Kind::Member).named(self.name.as_deref())]))
    }

    fn take(&self, id: &str) -> Result<Taken> {
        Ok(files::stored(self.unpack(id, u64::MAX)?.into(), self.name.as_deref()))
    }

    fn glimpse(&self, id: &str) -> Result<Glimpse> {
        self.unpack(id, HEAD_BYTES as u64).map(Glimpse::Head)
    }
}
