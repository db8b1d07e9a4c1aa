//! The simple front: facts and hashes from a whole file, in one call each.

use super::{Component, Extras};
use crate::api::{Input, hashing, metadata};
use crate::error::Result;
use crate::file::Image;

impl<E: Extras> metadata::Guest for Component<E> {
    fn read_facts(image: Input) -> Result<metadata::Facts> {
        Ok(Image::open(image, E::codec)?.facts())
    }
}

impl<E: Extras> hashing::Guest for Component<E> {
    fn compute(image: Input, algorithms: Vec<String>) -> Result<hashing::Hashes> {
        crate::hashing::compute(&Image::open(image, E::codec)?, &algorithms)
    }
}
