//! Says which closure of one profile is which of another.
//!
//! The closures of a function share a name, and their lines move with every edit. So each gets a
//! tag, and a closure of the old profile gets the tag of the one that it has become.

use foldhash::HashMap;

use crate::analysis::code::edits::{Edits, Followed};
use crate::analysis::select::{Rename, renamed};
use crate::analysis::{Analysis, NameId, Place};

#[derive(Default)]
pub struct SiblingTags(HashMap<NameId, String>);

#[derive(Clone, Copy)]
struct Closure {
    name: NameId,
    place: Place,
}

/// Closures that only their lines tell apart. The key is the function's name and the closure's
/// name, which differ only for a shim that holds a closure.
type Families = HashMap<(String, String), Vec<Closure>>;

impl SiblingTags {
    pub fn of(&self, name: NameId) -> Option<&str> {
        self.0.get(&name).map(String::as_str)
    }

    pub fn by_line(analysis: &Analysis) -> Self {
        let mut tags = Self::default();
        for ((_, name), closures) in families(analysis, &[]) {
            for closure in closures {
                tags.0
                    .insert(closure.name, format!("{name}:{}", closure.place.line));
            }
        }
        tags
    }

    /// The tags of the old profile, and those of the new.
    pub fn pair(old: &Analysis, new: &Analysis, renames: &[Rename]) -> (Self, Self) {
        let (mut old_tags, mut new_tags) = (Self::default(), Self::default());
        if !old.tells_closures_apart() || !new.tells_closures_apart() {
            return (old_tags, new_tags);
        }

        let edits = Edits::new(old, new);
        let new_families = families(new, renames);
        for ((_, name), closures) in &new_families {
            for (index, closure) in closures.iter().enumerate() {
                new_tags.0.insert(closure.name, format!("{name}:{index}"));
            }
        }
        for (names, closures) in families(old, renames) {
            let now = new_families.get(&names).map_or(&[][..], Vec::as_slice);
            let (_, name) = names;
            let partners = partners(&closures, now, &edits);
            for (index, (closure, partner)) in closures.iter().zip(partners).enumerate() {
                let index = partner.unwrap_or(now.len() + index);
                old_tags.0.insert(closure.name, format!("{name}:{index}"));
            }
        }
        (old_tags, new_tags)
    }
}

/// Each family is in the order of the source.
fn families(analysis: &Analysis, renames: &[Rename]) -> Families {
    let functions = &analysis.functions;
    let mut families = Families::default();
    for name in functions.name_ids() {
        let Some(closure) = functions.closure(name) else {
            continue;
        };
        let declaration = &analysis.profile.inlining.declarations[closure];
        let names = (
            renamed(functions.text(name), renames),
            renamed(&declaration.name, renames),
        );
        families.entry(names).or_default().push(Closure {
            name,
            place: Place::new(declaration.file, declaration.line),
        });
    }
    for closures in families.values_mut() {
        closures.sort_by_key(|closure| closure.place.line);
    }
    families
}

/// For each old closure, the index of the new one that it has become.
///
/// Closures are first paired by the text of their lines. If the same number is then left on both
/// sides, those are paired in order. Otherwise they are paired by line number.
fn partners(old: &[Closure], new: &[Closure], edits: &Edits) -> Vec<Option<usize>> {
    let mut free: Vec<usize> = (0..new.len()).collect();
    let mut partners = vec![None; old.len()];
    for (closure, partner) in old.iter().zip(&mut partners) {
        if let Followed::To(place) = edits.follow(closure.place) {
            *partner = take_on_line(&mut free, new, place.line);
        }
    }

    let are_as_many = partners.iter().filter(|partner| partner.is_none()).count() == free.len();
    for (closure, partner) in old.iter().zip(&mut partners) {
        if partner.is_some() {
            continue;
        }
        if are_as_many {
            *partner = Some(free.remove(0));
        } else if edits.follow(closure.place) == Followed::Unknown {
            *partner = take_on_line(&mut free, new, closure.place.line);
        }
    }
    partners
}

fn take_on_line(free: &mut Vec<usize>, new: &[Closure], line: u32) -> Option<usize> {
    let position = free
        .iter()
        .position(|&index| new[index].place.line == line)?;
    Some(free.remove(position))
}

#[cfg(test)]
mod tests {
    use super::*;
    use crate::profile::{FileId, Id};

    #[test]
    fn without_the_source_closures_pair_in_order_if_they_are_as_many_and_else_by_line() {
        let closure = |&line: &u32| Closure {
            name: NameId::new(0),
            place: Place::new(FileId::UNKNOWN, line),
        };
        let pair = |old: &[u32], new: &[u32]| {
            let [old, new] = [old, new].map(|lines| Vec::from_iter(lines.iter().map(closure)));
            partners(&old, &new, &Edits::default())
        };
        assert_eq!(pair(&[3, 5], &[5, 7]), [Some(0), Some(1)]);
        assert_eq!(pair(&[3, 5], &[4, 5, 7]), [None, Some(1)]);
    }
}
