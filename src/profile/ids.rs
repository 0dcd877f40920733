//! Typed indexes into the profile's tables.

use std::hash::{BuildHasher, Hash};

use indexmap::IndexSet;

/// An index into one table. The parser's limits keep every table shorter than `u32::MAX`.
pub trait Id: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;

    /// The id of `value`, which is added to the `table` if it is new.
    fn intern<T: Hash + Eq>(table: &mut IndexSet<T, impl BuildHasher>, value: T) -> Self {
        Self::new(table.insert_full(value).0)
    }
}

/// Declares an [`Id`] that can index a `Vec`. It holds its index plus one, so that an `Option` of
/// it takes no more room.
macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        #[serde(from = "u32", into = "u32")]
        pub struct $name(std::num::NonZero<u32>);

        impl $name {
            const FIRST: Self = Self(std::num::NonZero::<u32>::MIN);
        }

        impl From<u32> for $name {
            fn from(index: u32) -> Self {
                Self(Self::FIRST.0.saturating_add(index))
            }
        }

        impl From<$name> for u32 {
            fn from(id: $name) -> Self {
                id.0.get() - 1
            }
        }

        impl $crate::profile::Id for $name {
            fn new(index: usize) -> Self {
                Self::from(index as u32)
            }

            fn index(self) -> usize {
                self.0.get() as usize - 1
            }
        }

        impl Default for $name {
            fn default() -> Self {
                Self::FIRST
            }
        }

        impl std::fmt::Debug for $name {
            fn fmt(&self, f: &mut std::fmt::Formatter) -> std::fmt::Result {
                write!(f, "{}({})", stringify!($name), u32::from(*self))
            }
        }

        impl<T> std::ops::Index<$name> for Vec<T> {
            type Output = T;

            fn index(&self, id: $name) -> &T {
                &self[$crate::profile::Id::index(id)]
            }
        }

        impl<T> std::ops::IndexMut<$name> for Vec<T> {
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[$crate::profile::Id::index(id)]
            }
        }
    };
}
pub(crate) use id;

id!(ObjectId);
id!(FileId);
id!(SymbolId);
id!(NodeId);
id!(SiteId);
id!(FrameId);
id!(DeclarationId);
id!(StdFunctionId);
id!(StdChainId);

impl ObjectId {
    pub const UNKNOWN: Self = Self::FIRST;
}

impl FileId {
    pub const UNKNOWN: Self = Self::FIRST;
}
