//! Finds which closure a function of the executable is, which its symbol does not say.

use super::frames::Resolver;
use crate::profile::DeclarationId;
use crate::source::symbol::{is_closure, is_closure_shim};

/// The closure that a function is, or that it holds if it is a shim such as `call_mut`.
/// `addresses` are those of its instructions that ran.
pub fn find(
    resolver: &mut Resolver,
    addresses: impl Iterator<Item = u64>,
) -> Option<DeclarationId> {
    let mut held = None;
    for address in addresses {
        let innermost = resolver.frame(address);
        let frames = resolver.stack(innermost);
        let mut functions: Vec<DeclarationId> = frames.map(|frame| frame.function).collect();
        let Some(host) = functions.pop() else {
            continue;
        };
        let name = &resolver.declaration(host).name;
        if is_closure(name) {
            return Some(host);
        }
        if !is_closure_shim(name) {
            return None;
        }

        functions.retain(|&inner| !resolver.is_std(inner));
        let Some(inlined) = functions.pop() else {
            continue;
        };
        // A shim stands for a closure only if that closure is all that was inlined into it.
        if !is_closure(&resolver.declaration(inlined).name)
            || *held.get_or_insert(inlined) != inlined
        {
            return None;
        }
    }
    held
}
