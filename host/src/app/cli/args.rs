//! The command line. A tool's command takes that tool's own arguments.

use crate::app::tools::{
    Address, compare, credentials, diff, diff_folders, duplicates, exif, facts, hashes, inspect, match_hashes, parts,
    review, view,
};
use crate::app::{neuroverify, settings};
use clap::{Args, Parser, Subcommand};
use std::path::PathBuf;

/// What an image is, where it came from, whether it is a copy and what was changed.
///
/// An IMAGE is a path, a folder, - for standard input, or an http(s), file or data URL. Exit status: 0 done,
/// 1 needs attention (a difference, a strong flag in a review, a hit on a list, something not examined), 2 failure.
#[derive(Parser)]
#[command(name = "image-forensics", version)]
pub struct Cli {
    #[command(subcommand)]
    pub command: Command,
    /// Print the tool's own result, one line for each input
    #[arg(long, global = true)]
    pub json: bool,
    /// Print a table, for inspect, facts, exif, hashes, review, match and the diff of two folders
    #[arg(long, global = true, conflicts_with = "json")]
    pub csv: bool,
    #[command(flatten)]
    pub flags: settings::Flags,
}

/// A tool that takes one image, run on several.
#[derive(Args)]
pub struct Each<A: Args> {
    #[arg(required = true, value_name = "IMAGE", value_hint = clap::ValueHint::FilePath)]
    pub images: Vec<Address>,
    #[command(flatten)]
    pub arguments: A,
}

#[derive(Args)]
pub struct Diff {
    #[command(flatten)]
    pub arguments: diff::Arguments,
    #[command(flatten)]
    pub files: diff_folders::Files,
}

#[derive(Args)]
pub struct Match {
    #[command(flatten)]
    pub arguments: match_hashes::Arguments,
    /// Files, folders or URLs
    #[arg(required = true, value_name = "INPUT", value_hint = clap::ValueHint::AnyPath)]
    pub inputs: Vec<Address>,
}

#[derive(Args)]
pub struct Detect {
    #[arg(required = true, value_name = "FILE")]
    pub files: Vec<PathBuf>,
    /// [default: video for a video's extension, else image]
    #[arg(long)]
    pub media: Option<neuroverify::Kind>,
    /// Frames of a video to sample, 1 to 100
    #[arg(long, default_value_t = neuroverify::DEFAULT_FRAMES)]
    pub max_frames: i64,
}

#[derive(Args)]
pub struct Serve {
    /// Streamable HTTP at /mcp instead of stdio
    #[arg(long)]
    pub http: bool,
    /// Address, with or without a port; any but loopback needs IMAGE_FORENSICS_TOKEN
    #[arg(long, requires = "http", value_name = "ADDRESS")]
    pub bind: Option<String>,
    /// Further Host headers to accept, as behind a proxy
    #[arg(long, requires = "http", value_delimiter = ',', value_name = "HOSTS")]
    pub allowed_hosts: Vec<String>,
    /// Further Origin headers to accept, such as https://app.example.com:443
    #[arg(long, requires = "http", value_delimiter = ',', value_name = "ORIGINS")]
    pub allowed_origins: Vec<String>,
    /// Folders that tools may read, besides --allowed-dirs
    #[arg(value_name = "DIR")]
    pub folders: Vec<PathBuf>,
}

#[derive(Subcommand)]
pub enum Command {
    /// Report the evidence about an image's history
    Inspect(Each<inspect::Arguments>),
    /// Format, size, mode and frames
    Facts(Each<facts::Arguments>),
    /// Camera, time, exposure and position
    Exif(Each<exif::Arguments>),
    /// SHA-256 and perceptual hashes
    Hashes(Each<hashes::Arguments>),
    /// Whether one image is a copy of the other
    Compare(compare::Arguments),
    /// What changed between two images or two folders of them, and where
    Diff(Diff),
    /// Verify Content Credentials (C2PA)
    Credentials(Each<credentials::Arguments>),
    /// Write a picture to look at
    View(Each<view::Arguments>),
    /// Group the copies in a folder tree, or search it for one image
    Duplicates(duplicates::Arguments),
    /// List the pictures inside a document, archive, e-mail, video or animation
    Parts(Each<parts::Arguments>),
    /// Review a folder of claims: findings, re-use, dates and places
    Review(review::Arguments),
    /// Hold files against a list of known hashes
    Match(Match),
    /// Upload to the paid NeuroVerify service for a deepfake risk level
    Detect(Detect),
    /// Run the MCP server
    Serve(Serve),
    /// The embedded WebAssembly components
    #[command(subcommand)]
    Component(ComponentCommand),
    /// The C2PA trust lists
    #[command(subcommand)]
    Trust(TrustCommand),
    /// What is kept on this machine: the index and the output folder
    #[command(subcommand)]
    Cache(CacheCommand),
    /// Show the settings in force, the folders and the trust lists, and run a self-test
    Doctor,
    /// Print a shell's completion script
    Completions { shell: clap_complete::Shell },
}

impl Command {
    pub fn makes_table(&self) -> bool {
        match self {
            Self::Diff(diff) => diff.arguments.url_a.is_folder(),
            _ => matches!(
                self,
                Self::Inspect(_) | Self::Facts(_) | Self::Exif(_) | Self::Hashes(_) | Self::Review(_) | Self::Match(_)
            ),
        }
    }
}

#[derive(Subcommand)]
pub enum ComponentCommand {
    /// Write the components and their WIT into a folder
    Export { dir: PathBuf },
}

#[derive(Subcommand)]
pub enum TrustCommand {
    /// Download the lists and replace the installed ones
    Update,
}

#[derive(Subcommand)]
pub enum CacheCommand {
    /// Say where they are, how large, and which folders the index knows
    Show,
    /// Remove both, or only the one that is named
    Clear { only: Option<super::cache::Store> },
}
