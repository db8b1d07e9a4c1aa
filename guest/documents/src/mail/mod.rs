//! E-mails in the forms that people save and send them in.

mod body;
pub mod mailbox;
mod mapi;
pub mod mime;
pub mod outlook;
pub mod signed;
pub mod tnef;
