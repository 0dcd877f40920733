//! Reads a DHAT file into the same tables as any other profile.
//!
//! `file` reads the JSON and `entries` the text of its frames. `frames` chooses the frames of each
//! stack, and `tree` merges the stacks into a call graph.

mod entries;
mod file;
mod frames;
mod tree;

use std::io::Read;

pub use file::is_start_of_json;
pub use frames::REPLACED_ALLOCATORS;

use super::builder::Builder;
use super::debug_info::FrameIndex;
use super::error::Problem;
use super::header::FileInfo;
use crate::notation::percent;
use crate::profile::Warning;
use file::File;
use frames::{Frames, Unwound};
use tree::Tree;

/// Nobody sets the limit on a stack's depth lower than this.
const LEAST_DEPTH_LIMIT: usize = 4;

/// `overview_of` holds the folders of the user's code. If it is set, each stack is read only as far
/// as its innermost line in those folders, which is all that the default report needs.
pub fn read(
    input: impl Read,
    builder: &mut Builder,
    index: &FrameIndex,
    overview_of: Option<&[String]>,
) -> Result<FileInfo, Problem> {
    let file = File::read(input)?;
    let mut info = FileInfo::default();
    info.recording.kind = file.kind()?;
    info.recording.recursion_levels = true;
    info.command.clone_from(&file.command);
    builder.command = builder.command.take().or(file.command.clone());

    let events = file.events(info.recording.kind);
    let names: Vec<&str> = events.iter().map(|event| event.name).collect();
    let columns = builder.add_events(&names.join(" "))?;
    let mut entries = entries::parse(&file.frames);
    if entries::are_bare(&entries) {
        info.recording.warn(Warning::notice(
            "DHAT wrote file names without their folders, so whose code a frame is can only be \
             guessed; give valgrind `--fullpath-after=`, or use `cargo profiler heap`",
        ));
    }
    entries::restore_paths(&mut entries);
    let mut frames = Frames::new(&entries, index, overview_of, builder)?;
    drop(entries);

    let depth_limit = depth_limit(&file, &frames)?;
    let mut tree = Tree::new(events.len());
    let mut totals = vec![0_i64; events.len()];
    let mut costs = vec![0; events.len()];
    let mut cut_cost = None;
    let mut unwound = Unwound::default();
    for stack in &file.stacks {
        for ((cost, total), event) in costs.iter_mut().zip(&mut totals).zip(&events) {
            *cost = file.cost(stack, event)?;
            *total = total
                .checked_add(*cost)
                .ok_or_else(|| Problem::Overflow(event.name.to_owned()))?;
        }
        frames.unwind(&stack.frames, &mut unwound)?;
        let is_at_limit = depth_limit >= LEAST_DEPTH_LIMIT && unwound.depth == depth_limit;
        let is_cut = is_at_limit && !unwound.reaches_root;
        if is_cut {
            *cut_cost.get_or_insert(0) += costs[0];
        }
        if !frames.shorten(&mut unwound.frames) && (is_cut || unwound.frames.is_empty()) {
            unwound.frames.push(frames.cut_marker(builder)?);
        }
        tree.add(&unwound.frames, &costs, &frames)?;
    }
    drop(file);

    if let Some(cost) = cut_cost {
        let warning = cut_warning(percent(cost, totals[0]), names[0], depth_limit);
        info.recording.warn(warning);
    }
    tree.build(&frames, &columns, builder)?;
    Ok(info)
}

/// Guesses the depth at which DHAT cut stacks off, which the file does not state. If any stack was
/// cut, it is among the deepest.
fn depth_limit(file: &File, frames: &Frames) -> Result<usize, Problem> {
    let mut deepest = 0;
    let mut unwound = Unwound::default();
    for stack in &file.stacks {
        if stack.frames.len() > deepest {
            frames.unwind(&stack.frames, &mut unwound)?;
            deepest = deepest.max(unwound.depth);
        }
    }
    Ok(deepest)
}

fn cut_warning(share: Option<f64>, event: &str, depth: usize) -> Warning {
    /// The most that valgrind allows.
    const DEEPEST: usize = 500;
    let remedy = if depth < DEEPEST {
        "; record with a higher limit, such as `--num-callers=500`"
    } else {
        ""
    };
    Warning::notice(format!(
        "the stacks of {:.1}% of {event} were cut at the limit of {depth} frames, so the callers \
         above those lack that cost{remedy}",
        share.unwrap_or(0.0)
    ))
}
