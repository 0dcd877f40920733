//! What a run may be called.

pub const LATEST: &str = "latest";
pub const PREVIOUS: &str = "previous";

const LONGEST_NAME: usize = 200;

/// A name that cannot be taken for anything else on a command line. It is never part of a path.
#[derive(Clone, Debug)]
pub struct RunName(pub String);

#[derive(Debug, thiserror::Error)]
#[error("a run's name must not {0}; choose one such as `before` or `main-1.2`")]
pub struct NameError(&'static str);

impl std::str::FromStr for RunName {
    type Err = NameError;

    fn from_str(name: &str) -> Result<Self, NameError> {
        if name.trim().is_empty() {
            return Err(NameError("be empty"));
        }
        if name.contains(['/', '\\']) || name.starts_with(['.', '~', '-']) {
            return Err(NameError("read as a path or an option"));
        }
        if is_number(name) {
            return Err(NameError("be a number, as ids are"));
        }
        if name == LATEST || name == PREVIOUS {
            return Err(NameError("be `latest` or `previous`"));
        }
        if name.contains(char::is_control) || name.len() > LONGEST_NAME {
            return Err(NameError(
                "hold control characters, or be over 200 bytes long",
            ));
        }
        Ok(Self(name.to_owned()))
    }
}

fn is_number(name: &str) -> bool {
    let digits = name.trim_start_matches('+');
    digits.bytes().all(|byte| byte.is_ascii_digit())
}
