//! How the user's functions lie inside one another through inlining, where no call shows it.

use foldhash::fast::RandomState;
use indexmap::IndexSet;

use super::grouper::{Grouper, SharedLines};
use super::{By, Key};
use crate::analysis::code::attribution::Attribution;
use crate::analysis::{Analysis, FunctionId};

pub struct Nesting {
    /// A function of the user's, and one that was inlined into it.
    pub inlined: Vec<(Key, Key)>,
    /// Someone else's function, and one of the user's that was inlined into it, such as a closure.
    pub hosted: Vec<(FunctionId, Key)>,
}

pub fn find(analysis: &Analysis) -> Nesting {
    let attribution = Attribution::to_users_functions(analysis);
    let mut grouper = Grouper::new(analysis, By::Function, SharedLines::Whole);
    let mut inlined: IndexSet<(usize, usize), RandomState> = IndexSet::default();
    let mut hosted: IndexSet<(FunctionId, usize), RandomState> = IndexSet::default();
    for site in &analysis.profile.sites {
        let mut inner = None;
        for code in attribution.inline_stack(site) {
            let group = grouper.group(site, code);
            if let Some(inner) = inner.replace(group) {
                inlined.insert((group, inner));
            }
        }
        let host = analysis.function_at(site);
        let functions = &analysis.functions;
        let is_shim = functions.holds_closure(functions.get(host).name);
        if let Some(outermost) = inner
            && (is_shim || !analysis.is_users(host))
        {
            hosted.insert((host, outermost));
        }
    }

    let keys = grouper.into_keys();
    let key = |group: usize| keys[group].clone();
    let inlined = inlined
        .into_iter()
        .map(|(outer, inner)| (key(outer), key(inner)));
    let hosted = hosted.into_iter().map(|(host, inner)| (host, key(inner)));
    Nesting {
        inlined: inlined.collect(),
        hosted: hosted.collect(),
    }
}
