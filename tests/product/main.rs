//! The shipped binary, driven as its users drive it.

mod capture;
mod command_line;
mod copies;
mod credentials;
mod diffs;
mod fetching;
mod files;
mod findings;
mod frames;
mod identity;
mod library;
mod lookalikes;
mod loopback;
mod metadata;
mod originals;
mod parts;
mod paths;
mod policy;
mod protocol;
mod released;
mod support;
mod tls;
mod traces;
mod uploads;
mod views;
