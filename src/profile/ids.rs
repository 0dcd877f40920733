//! Typed indexes into the profile's tables.

/// An index into one table. The parser's limits keep every table shorter than `u32::MAX`.
pub trait Id: Copy {
    fn new(index: usize) -> Self;
    fn index(self) -> usize;
}

/// Declares an [`Id`] that can index a `Vec`.
macro_rules! id {
    ($(#[$doc:meta])* $name:ident) => {
        $(#[$doc])*
        #[derive(Clone, Copy, Debug, Default, PartialEq, Eq, PartialOrd, Ord, Hash)]
        #[derive(serde::Serialize, serde::Deserialize)]
        pub struct $name(u32);

        impl $crate::profile::Id for $name {
            fn new(index: usize) -> Self {
                Self(index as u32)
            }

            fn index(self) -> usize {
                self.0 as usize
            }
        }

        impl<T> std::ops::Index<$name> for Vec<T> {
            type Output = T;

            fn index(&self, id: $name) -> &T {
                &self[id.0 as usize]
            }
        }

        impl<T> std::ops::IndexMut<$name> for Vec<T> {
            fn index_mut(&mut self, id: $name) -> &mut T {
                &mut self[id.0 as usize]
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

impl ObjectId {
    pub const UNKNOWN: Self = Self(0);
}

impl FileId {
    pub const UNKNOWN: Self = Self(0);
}
