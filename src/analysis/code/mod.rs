//! Cost by place in the source and by instruction, and how lines move when a file is edited.

pub mod assembly;
pub mod attribution;
pub mod edits;
pub mod ledger;
pub mod lines;
pub mod location;
