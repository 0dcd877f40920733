//! What a saved run calls the cargo target that it measured.

use std::fmt;

use serde::{Deserialize, Serialize};

/// It is shown and stored as `app`, `test:api` or `example:server/demo`.
#[derive(Clone, Debug, Default, Serialize, Deserialize)]
#[serde(from = "String", into = "String")]
pub struct TargetName {
    /// Such as `bench` or `lib`. A plain program has none.
    pub kind: Option<String>,
    /// Only where the workspace has several members to tell apart.
    pub package: Option<String>,
    pub name: String,
}

impl TargetName {
    pub fn new(kind: Option<&str>, name: &str) -> Self {
        Self {
            kind: kind.map(str::to_owned),
            package: None,
            name: name.to_owned(),
        }
    }

    /// A name gains its package once the workspace has a second member, which makes no difference.
    pub fn is_same(&self, other: &Self) -> bool {
        self.kind == other.kind && self.name == other.name
    }
}

impl fmt::Display for TargetName {
    fn fmt(&self, f: &mut fmt::Formatter) -> fmt::Result {
        if let Some(kind) = &self.kind {
            write!(f, "{kind}:")?;
        }
        if let Some(package) = &self.package {
            write!(f, "{package}/")?;
        }
        f.write_str(&self.name)
    }
}

impl From<TargetName> for String {
    fn from(target: TargetName) -> Self {
        target.to_string()
    }
}

impl From<String> for TargetName {
    fn from(stored: String) -> Self {
        let Some((kind, rest)) = stored.split_once(':') else {
            return Self::new(None, &stored);
        };
        match rest.split_once('/') {
            Some((package, name)) => Self {
                package: Some(package.to_owned()),
                ..Self::new(Some(kind), name)
            },
            None => Self::new(Some(kind), rest),
        }
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_stored_name_is_taken_apart_and_written_back_unchanged() {
        for stored in ["app", "test:api", "example:server/demo"] {
            assert_eq!(TargetName::from(stored.to_owned()).to_string(), stored);
        }
        let target = TargetName::from("example:server/demo".to_owned());
        assert_eq!(target.kind.as_deref(), Some("example"));
        assert_eq!(target.package.as_deref(), Some("server"));
        assert_eq!(target.name, "demo");
    }
}
