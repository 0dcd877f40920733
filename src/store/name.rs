//! What a run may be called.

pub const LATEST: &str = "latest";
pub const PREVIOUS: &str = "previous";

/// A name that cannot be taken for anything else on a command line. It is never part of a path.
#[derive(Clone, Debug)]
pub struct RunName(pub String);

#[derive(Debug, thiserror::Error)]
#[error("a run's name must not {0}; choose one such as `before` or `main-1.2`")]
pub struct NameError(&'static str);

impl std::str::FromStr for RunName {
    type Err = NameError;

    fn from_str(name: &str) -> Result<Self, NameError> {
        let faults = [
            (name.trim().is_empty(), "be empty"),
            (
                name.contains(['/', '\\']) || name.starts_with(['.', '~', '-']),
                "read as a path or an option",
            ),
            (
                name.trim_start_matches('+')
                    .bytes()
                    .all(|byte| byte.is_ascii_digit()),
                "be a number, as ids are",
            ),
            (
                [LATEST, PREVIOUS].contains(&name),
                "be `latest` or `previous`",
            ),
            (
                name.contains(char::is_control) || name.len() > 200,
                "hold control characters, or be over 200 bytes long",
            ),
        ];
        faults.into_iter().find(|(is_so, _)| *is_so).map_or_else(
            || Ok(Self(name.to_owned())),
            |(_, fault)| Err(NameError(fault)),
        )
    }
}
